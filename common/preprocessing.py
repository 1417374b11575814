"""From the emulator's RGB screen, (210, 160, 3) bytes, to what each network is given."""

import numpy as np
from PIL import Image

CELL = 4  # pixels along the side of a tuned agent's cell
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
CELL_LUMA = np.tile(LUMA, CELL) / CELL**2


def preprocessing_image(s: np.ndarray) -> np.ndarray:
    """The Deep Q-Learning article's frame: 80 x 80, grey, in [0, 1]."""
    s = s[31:195]
    s = s.sum(axis=2, dtype=np.uint16) / 3  # the mean of red, green and blue
    s = imresize(s, size=(80, 80))
    return s / 255.0


def imresize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """SciPy 1.1's nearest-pixel resize, which also stretches the greys to 0..255 (erratum 20)."""
    darkest, brightest = image.min(), image.max()
    stretched = (image - darkest) * (255.0 / ((brightest - darkest) or 1))
    rounded = Image.fromarray((stretched + 0.5).astype(np.uint8))
    return np.asarray(rounded.resize(size[::-1], Image.Resampling.NEAREST))


def nature_screen(screen: np.ndarray, height: int = 84, width: int = 84) -> np.ndarray:
    """The Playing Games article's frame: the whole screen, grey, in [0, 1]."""
    grey = Image.fromarray(screen).convert("L")
    return as_floats(np.asarray(grey.resize((width, height), Image.Resampling.BILINEAR)))


def cells(screen: np.ndarray) -> np.ndarray:
    """The tuned agents' frame: grey bytes, each the mean of 4 x 4 pixels.

    A mean keeps what picking one pixel would lose: a ball across two cells shades both, which
    tells its place to the pixel.
    """
    if missing := -len(screen) % CELL**2:  # the network steps over the cells in fours
        screen = np.concatenate([screen, np.zeros_like(screen[:missing])])
    row_sums = screen.reshape(-1, CELL, screen[0].size).sum(axis=1, dtype=np.uint16)
    greys = row_sums.reshape(-1, 3 * CELL) @ CELL_LUMA
    return (greys + 0.5).astype(np.uint8).reshape(len(row_sums), -1)


def as_bytes(floats: np.ndarray) -> np.ndarray:
    """Frames are stored as bytes. Nothing is lost, since bytes are what they came from."""
    return np.rint(floats * 255).astype(np.uint8)


def as_floats(frames: np.ndarray) -> np.ndarray:
    return np.divide(frames, 255, dtype=np.float32)
