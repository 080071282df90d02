"""The one filter, and the conditions that it is made of."""
