"""Finding the few seeds worth a close look, among any number."""
