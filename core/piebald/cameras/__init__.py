"""Cameras: where they are, how they fare, and what they send. Nothing here opens a catalogue."""
