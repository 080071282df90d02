"""Short conversations. None of them blocks the event loop."""
