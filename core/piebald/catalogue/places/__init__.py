"""Sites, their names and their positions."""
