"""Writes a GIF one picture at a time. Pillow's own `save` would hold a whole game in memory."""

import io
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
from PIL import GifImagePlugin, Image

UNCHANGED = 0  # the transparent colour


def write_gif(file: IO[bytes], pictures: Iterable[np.ndarray], pictures_a_second: float) -> None:
    shown = None
    for i, picture in enumerate(pictures):
        frame = _changes(shown, picture)
        if shown is None:
            file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
        # A GIF counts in hundredths of a second. Rounding each end keeps the total true.
        start, end = (round(100 * n / pictures_a_second) for n in (i, i + 1))
        options: dict[str, Any] = {
            "transparency": UNCHANGED,
            "disposal": 1,
            "include_color_table": True,
        }
        file.writelines(GifImagePlugin.getdata(frame, duration=10 * (end - start), **options))
        shown = picture
    file.write(b";")


def gif_bytes(pictures: Iterable[np.ndarray], pictures_a_second: float) -> bytes:
    write_gif(file := io.BytesIO(), pictures, pictures_a_second)
    return file.getvalue()


def _changes(shown: np.ndarray | None, picture: np.ndarray) -> Image.Image:
    """The picture, transparent wherever it is the same as the one already shown."""
    changed = np.full(picture.shape[:2], shown is None)
    if shown is not None:
        changed.flat[np.flatnonzero(picture != shown) // 3] = True
    changed[0, 0] = True  # there must be a pixel to make a palette from
    colours = Image.fromarray(picture[changed][None]).quantize(255)
    indices = np.full(changed.shape, UNCHANGED, np.uint8)
    indices[changed] = np.asarray(colours)[0] + 1
    frame = Image.fromarray(indices)
    frame.putpalette([0, 0, 0, *(colours.getpalette() or [])[: 3 * int(indices.max())]])
    return frame
