"""What a person is shown of a comparison: matches, which of them tell, and where two coats agree."""
