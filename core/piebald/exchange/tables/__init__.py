"""Sheets, columns, cells and dates, as people really save them."""
