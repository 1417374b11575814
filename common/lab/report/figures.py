"""The look that all figures share, and what a problem's pictures are made of."""

import io
from typing import Any, NamedTuple

from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]


class Exhibit(NamedTuple):
    title: str
    caption: str
    picture: Figure | bytes  # bytes are a GIF


def new_figure(width: float = 5.2, height: float = 3.4, **grid: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(**grid)


def image_bytes(picture: Figure | bytes, dpi: int = 120, kind: str = "png") -> bytes:
    """A figure as a PNG or a PDF, or a GIF as it is."""
    if isinstance(picture, bytes):
        return picture
    picture.savefig(file := io.BytesIO(), format=kind, dpi=dpi)
    return file.getvalue()
