"""Pages, pictures and charts for people to read."""
