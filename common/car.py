"""Gymnasium's MountainCar physics, for many cars at once."""

import numpy as np
from numpy.typing import ArrayLike

LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])  # position, velocity
GOAL = 0.5
FORCE, GRAVITY = 0.001, 0.0025
ACTIONS = ("left", "coast", "right")
STEP_LIMIT = 200


def drive(states: np.ndarray, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The next states, and which of them have reached the flag. Every step's reward is -1."""
    position, velocity = states[..., 0], states[..., 1]
    push = np.subtract(actions, 1) * FORCE - np.cos(3 * position) * GRAVITY
    velocity = (velocity + push).clip(LOW[1], HIGH[1])
    position = (position + velocity).clip(LOW[0], HIGH[0])
    velocity = np.where((position == LOW[0]) & (velocity < 0), 0.0, velocity)  # the left wall
    return np.stack([position, velocity], axis=-1), (position >= GOAL) & (velocity >= 0)


def grid(size: int) -> np.ndarray:
    """size x size states that span the space, with position changing slowest."""
    axes = np.linspace(LOW, HIGH, size).T
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
