"""Self-contained pages. Every value is escaped, so a name stays text."""

import base64
from datetime import date
from pathlib import Path
from typing import Any

from PIL import Image

from piebald.files import write_atomically
from piebald.photos.crop import encode_jpeg
from piebald.version import VERSION


def data_address(picture: Image.Image | bytes) -> str:
    """Bytes are a PNG."""
    kind, data = ("png", picture) if isinstance(picture, bytes) else ("jpeg", encode_jpeg(picture, 85))
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def write_page(path: Path, template: str | Path, **values: Any) -> None:
    """A template is a name in this folder, or a file elsewhere that may extend one of those."""
    import jinja2

    here = Path(__file__).parent
    file = here / template
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([file.parent, here]), autoescape=True, undefined=jinja2.StrictUndefined
    )
    write_atomically(
        path,
        pages.get_template(file.name).render(version=VERSION, today=date.today(), **values).encode(errors="replace"),
    )
