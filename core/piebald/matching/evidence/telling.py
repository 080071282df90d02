from piebald.matching.telling import NO_TELLING, Telling, telling_matches  # noqa: F401
