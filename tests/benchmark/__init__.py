"""Measures the targets. Nothing here asserts a time."""
