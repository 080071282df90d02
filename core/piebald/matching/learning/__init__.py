"""What a catalogue learns from its own seeds, starting from the priors."""
