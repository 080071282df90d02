"""What a person does, whole."""
