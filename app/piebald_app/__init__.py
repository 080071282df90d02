"""The window and the command line: two thin faces over `piebald`."""
