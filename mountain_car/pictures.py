"""What a MountainCar agent has learned, beside the truth from value iteration."""

from collections.abc import Iterator
from math import isqrt
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from common import car
from common.lab.play import new_game
from common.lab.report.figures import COLOURS, Exhibit, new_figure
from common.lab.runs.data import RunData
from common.program.player import Player
from tabular.value_iteration import MountainCarGrid

SIZE = 120
Maps = dict[str, np.ndarray]  # by title


def side_by_side(maps: Maps, path: np.ndarray | None, **style: Any) -> tuple[Figure, Any]:
    figure, panels = new_figure(1.6 + 2.4 * len(maps), 3.4, ncols=len(maps), squeeze=False)
    extent = np.stack([car.LOW, car.HIGH], axis=1).ravel()
    for axes, (title, values) in zip(panels[0], maps.items(), strict=True):
        picture = values.reshape(isqrt(values.size), -1).T
        image = axes.imshow(picture, origin="lower", extent=extent, aspect="auto", **style)
        if path is not None:
            axes.plot(*path.T, color="white", linewidth=1.5)
        axes.axvline(car.GOAL, color="white", linestyle=":")
        axes.set(title=title, xlabel="position (track units)", ylabel="velocity (units a step)")
        axes.label_outer()
    return figure, figure.colorbar(image, ax=panels)


def value_maps(q_tables: Maps, path: np.ndarray | None = None) -> Figure:
    """Each table has the actions last, and before them the states in the order of `car.grid`."""
    values = {name: q.max(axis=-1) for name, q in q_tables.items()}
    low = min(np.nanmin(v) for v in values.values())
    figure, bar = side_by_side(values, path, vmin=low, vmax=0, cmap="viridis")
    bar.set_label("max Q (discounted reward)")
    return figure


def policy_maps(q_tables: Maps, path: np.ndarray | None = None) -> Figure:
    policies = {name: q.argmax(axis=-1) for name, q in q_tables.items()}
    colours = ListedColormap([COLOURS[0], "0.6", COLOURS[4]])
    style = {"cmap": colours, "vmin": -0.5, "vmax": 2.5, "interpolation": "nearest"}
    figure, bar = side_by_side(policies, path, **style)
    bar.set_ticks(range(3), labels=car.ACTIONS)
    return figure


def pictures(run: RunData, agent: Player) -> Iterator[Exhibit]:
    states, gamma = car.grid(SIZE), agent.task.gamma
    q = {
        "learned": agent.evaluate(states[:, None].repeat(agent.frames, axis=1)),
        "true": MountainCarGrid(300, gamma, tolerance=1e-6).q_values(states),
    }
    path = np.array([moment.observation for moment in new_game(agent)])

    caption = (
        f"The true values come from value iteration at the same discount, {gamma}. The white "
        f"line is one greedy game of {len(path)} steps, and the dotted line is the flag. Far from "
        "its path the agent has seen little, and need not be right."
    )
    yield Exhibit("The value of each state", caption, value_maps(q, path))
    caption = "The action with the highest Q in each state."
    yield Exhibit("The policy", caption, policy_maps(q, path))
