"""Puts the product's source, figures and animations into a notebook."""

import inspect
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure
from matplotlib.text import Text

from common.lab.report.figures import Exhibit, image_bytes
from common.lab.watching.gif import gif_bytes
from course.language import chinese_font, is_chinese, translated


def source(*things: Any) -> None:
    """The code of functions or classes, read from their modules, so that it cannot drift."""
    root = "../.." if is_chinese() else ".."
    for thing in things:
        file = thing.__module__.replace(".", "/") + ".py"
        code = textwrap.dedent(inspect.getsource(thing))
        display(Markdown(f"{translated('From')} [{file}]({root}/{file}):\n```python\n{code}```"))


def image(picture: Figure | bytes) -> Image:
    if isinstance(picture, Figure) and is_chinese() and (font := chinese_font()):
        for axis in (axis for axes in picture.axes for axis in (axes.xaxis, axes.yaxis)):
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if (words := list(map(translated, labels))) != labels:  # ticks are written afresh
                axis.set_ticks(axis.get_ticklocs(), words)
        for text in picture.findobj(Text):
            text.set(text=translated(text.get_text()), fontfamily=["DejaVu Sans", font])
    # A GIF is labelled PNG too: not every viewer takes the GIF label, and a browser ignores it.
    return Image(image_bytes(picture, dpi=100), format="png")


def show(*pictures: Figure | bytes | Exhibit) -> None:
    for picture in pictures:
        if isinstance(picture, Exhibit):
            display(Markdown(f"**{translated(picture.title)}** · {translated(picture.caption)}"))
            picture = picture.picture
        display(image(picture))


def film(screens: Iterable[np.ndarray], screens_a_second: float) -> None:
    show(gif_bytes(screens, screens_a_second))
