"""Protocols that measure accuracy, and their reports."""
