"""Which latitudes and longitudes are a place."""


def is_placeholder(latitude: float, longitude: float) -> bool:
    """What cameras without a fix, and tools that fill blank cells, write: 0, 0; -1, -1; or the end of the scale."""
    return (latitude == longitude and latitude in (0, -1)) or abs(latitude) == 90


def fix_of(latitude: float | None, longitude: float | None) -> tuple[float, float] | tuple[None, None]:
    """Both, or neither."""
    if latitude is None or longitude is None or not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return None, None
    return (None, None) if is_placeholder(latitude, longitude) else (latitude, longitude)
