"""Puts the product's source, figures and animations into a notebook."""

import inspect
import io
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from common.lab.report.figures import Exhibit, image_bytes
from common.lab.watching.gif import write_gif


def source(*things: Any) -> None:
    """The code of functions or classes, read from their modules, so that it cannot drift."""
    for thing in things:
        file = thing.__module__.replace(".", "/") + ".py"
        code = textwrap.dedent(inspect.getsource(thing))
        display(Markdown(f"From [{file}](../{file}):\n```python\n{code}```"))


def image(picture: Figure | bytes) -> Image:
    # A GIF is labelled PNG too: not every viewer takes the GIF label, and a browser ignores it.
    return Image(image_bytes(picture, dpi=100), format="png")


def show(*pictures: Figure | bytes | Exhibit) -> None:
    for picture in pictures:
        if isinstance(picture, Exhibit):
            display(Markdown(f"**{picture.title}** · {picture.caption}"))
            picture = picture.picture
        display(image(picture))


def film(screens: Iterable[np.ndarray], screens_a_second: float) -> None:
    gif = io.BytesIO()
    write_gif(gif, screens, screens_a_second)
    show(gif.getvalue())
