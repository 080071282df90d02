from piebald.matching.priors import shipped  # noqa: F401
