"""The former home of what is now in `piebald.engine.suggesting`."""

from piebald.engine.suggesting import refresh_queue, suggest

__all__ = ["refresh_queue", "suggest"]
