"""The former home of what is now in `piebald.engine`."""

from piebald.engine.engine import Engine, embedding_of, engine_for, restart
from piebald.engine.loading import make_describer

__all__ = ["Engine", "embedding_of", "engine_for", "make_describer", "restart"]
