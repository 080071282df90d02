"""Recipes that fit an embedding to a user's own animals."""
