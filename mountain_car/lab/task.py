"""MountainCar, as the lab scores and draws it."""

from functools import partial
from pkgutil import resolve_name

import gymnasium as gym
import numpy as np

from common import car
from common.envs.task import Protocol, Task

RULES = "greedy, MountainCar-v0, 200 steps at most"
make_env = partial(gym.make, "MountainCar-v0", render_mode="rgb_array")

mountain_car = partial(
    Task,
    "mountain_car",
    car.ACTIONS,
    gym.spaces.Box(car.LOW, car.HIGH, dtype=np.float64),
    [Protocol("mountain_car", RULES, 100, make_env)],
    {"random": -200.0, "solved": -110.0, "optimum": -97.1},
    # Imported only for a report, since Matplotlib is slow to load.
    pictures=lambda run, agent: resolve_name("mountain_car.pictures:pictures")(run, agent),
)
