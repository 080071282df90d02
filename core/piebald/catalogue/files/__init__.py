"""The files that a catalogue keeps or points at: crops, originals and outputs."""
