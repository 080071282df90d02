"""Refits every number that Piebald ships: the animal probe and the priors."""
