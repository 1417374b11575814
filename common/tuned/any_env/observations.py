"""From an observation of any space to a flat frame, which the replay memory can hold."""

import math
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces

from common.envs.gymnasium_env import UnfitEnvironment
from common.envs.spaces import WrongObservation, bounds, description, expectation, fits

MOST_NUMBERS = 30_000  # in an observation: a colour picture of 100 x 100
MOST_CATEGORIES = 20_000
RARELY = 0.01
FEW_LEVELS, FEW_NUMBERS = 64, 16  # whole numbers within these, such as a place in a grid


def leaves(space: spaces.Space[Any], path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, Any]]:
    """The arrays and numbers within a space, each with the keys that lead to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from leaves(part, (*path, key))
    elif isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        yield path, space
    else:
        kinds = "Box, Discrete, MultiDiscrete, MultiBinary, Tuple or Dict"
        raise UnfitEnvironment(f"an observation cannot be a {type(space).__name__}; use {kinds}")


class Observations:
    """A frame is an observation's numbers in a row. Each is a quantity, a category or both."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space, self.parts = space, list(leaves(space))
        sizes = [math.prod(part.shape) for _, part in self.parts]
        if not 0 < (size := sum(sizes)) <= MOST_NUMBERS:
            cure = "shrink it, as gymnasium.wrappers.ResizeObservation does"
            raise UnfitEnvironment(
                f"an observation has {size:,} numbers, not 1 to {MOST_NUMBERS:,}; {cure}"
            )
        self.size = size
        self.dtype: Any = (
            np.uint8 if all(p.dtype == np.uint8 for _, p in self.parts) else np.float64
        )
        if size > 1000 and self.dtype != np.uint8:
            self.dtype = np.float32

        def of_each_number(value_of: Any) -> np.ndarray:
            return np.concatenate(
                [np.broadcast_to(value_of(p), p.shape).ravel() for _, p in self.parts]
            )

        low, high = (of_each_number(lambda p, i=i: np.float64(bounds(p)[i])) for i in (0, 1))
        is_quantity = of_each_number(lambda p: isinstance(p, spaces.Box | spaces.MultiBinary))
        is_small = of_each_number(
            lambda p: p.dtype.kind != "f" and math.prod(p.shape) <= FEW_NUMBERS
        )
        self.lows, self.highs = low, high
        self.quantities = np.flatnonzero(is_quantity)
        self.categories = np.flatnonzero(~is_quantity | is_small & (high - low < FEW_LEVELS))
        self.low, self.high = low[self.categories], high[self.categories]
        counts = (self.high - self.low + 1).astype(int)
        self.n_categories = int(counts.sum())
        self.offsets = counts.cumsum() - counts - self.low  # to one row of a table for each value
        if self.n_categories > MOST_CATEGORIES:
            raise UnfitEnvironment(
                f"the observation has {self.n_categories:,} categories, over {MOST_CATEGORIES:,}; "
                "give its parts separately, with MultiDiscrete or Box"
            )

    def frame(self, observation: Any) -> np.ndarray:
        """Always a copy, since an environment may reuse its arrays."""
        try:
            arrays = [
                np.array(reduce(getitem, path, observation), self.dtype) for path, _ in self.parts
            ]
            if all(a.shape == p.shape for a, (_, p) in zip(arrays, self.parts, strict=True)):
                return np.concatenate(arrays, axis=None) if arrays[1:] else arrays[0].ravel()
        except LookupError, TypeError, ValueError, OverflowError:
            pass
        raise self.misfit(observation)

    def check(self, frames: np.ndarray, observations: list[Any]) -> None:
        """The quick check of every step, for all the games at once."""
        values = frames[:, self.categories]
        sound = np.isfinite(frames).all(axis=1) & (
            (self.low <= values) & (values <= self.high)
        ).all(axis=1)
        if not sound.all():
            raise self.misfit(observations[sound.argmin()])

    def check_trial(self, frames: np.ndarray) -> None:
        """A Box may be overstepped now and then. Often is a mistake."""
        slack = 1e-5 * np.abs(frames.astype(np.float32))  # for rounding
        outside = (frames < self.lows - slack) | (frames > self.highs + slack)
        if outside.any(axis=1).mean() > RARELY:
            row, i = np.argwhere(outside)[0]
            raise WrongObservation(
                f"the environment gave {frames[row, i]:g} as number {i} of an observation, but its "
                f"observation_space runs from {self.lows[i]:g} to {self.highs[i]:g}; widen that"
            )

    def check_fully(self, observation: Any) -> None:
        if not fits(self.space, observation):
            raise self.misfit(observation)

    def misfit(self, observation: Any) -> WrongObservation:
        return WrongObservation(
            f"the environment gave {description(observation)}, but its observation_space is "
            f"{expectation(self.space)}; make the two agree, part by part"
        )
