"""A catalogue's loaded models and matcher, and the suggestions that they keep fresh."""
