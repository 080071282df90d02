"""The SQLite store, its migrations and its history."""
