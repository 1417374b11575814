"""Checks an observation against its space. A wrong one would give an action, and no error."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from common.program.errors import UserError


class WrongObservation(UserError, ValueError):
    pass


def checked(space: spaces.Space[Any], observation: Any, cure: str) -> Any:
    if not fits(space, observation):
        expected, came = expectation(space), description(observation)
        raise WrongObservation(f"expected {expected} as the observation, but got {came}; {cure}")
    return np.asarray(observation, space.dtype) if space.dtype == np.uint8 else observation


def fits(space: spaces.Space[Any], x: Any) -> bool:
    """More lenient than `space.contains`: a list will do, and so will float64 for float32."""
    if isinstance(space, spaces.Dict):
        alike = isinstance(x, Mapping) and x.keys() == space.keys()
        return alike and all(fits(part, x[key]) for key, part in space.items())
    if isinstance(space, spaces.Tuple):
        alike = isinstance(x, (tuple, list, np.ndarray)) and np.iterable(x) and len(x) == len(space)
        return alike and all(fits(*pair) for pair in zip(space, x, strict=True))
    try:
        values = np.asarray(x)
    except ValueError:  # parts of different shapes
        return False
    if values.shape != space.shape or values.dtype.kind not in "biuf":
        return False
    bounded = not isinstance(space, spaces.Box)
    if np.dtype(space.dtype).kind != "f" and values.dtype != space.dtype:
        if (values % 1).any():  # such as a screen that was scaled to 0..1
            return False
        bounded = True
    if not bounded:
        return values.dtype.kind != "f" or bool(np.isfinite(values).all())
    low, high = bounds(space)
    return bool(((low <= values) & (values <= high)).all())


def bounds(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
        return space.start, space.start + counts - 1
    return (space.low, space.high) if isinstance(space, spaces.Box) else (0, 1)


def expectation(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Box):
        return _array(space.dtype, space.shape, space.low.min(), space.high.max())
    return " ".join(str(space).split())


def description(x: Any) -> str:
    if isinstance(x, tuple) and len(x) == 2 and isinstance(x[1], dict):
        return "a pair like the (observation, info) that reset() returns"
    if isinstance(x, np.ndarray) and x.size and x.dtype.kind in "biuf":
        return _array(x.dtype, x.shape, x.min(), x.max())
    return " ".join(reprlib.repr(x).split())


def _array(dtype: Any, shape: tuple[int, ...], low: Any, high: Any) -> str:
    return f"an array of {dtype} with shape {shape}, from {low:g} to {high:g}"
