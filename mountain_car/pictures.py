"""What a MountainCar agent has learned, beside the truth from value iteration."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from common import car
from common.lab.protocols import arena_for
from common.lab.report.figures import COLOURS, Exhibit, new_figure
from common.lab.report.runs import RunData
from common.player import Player
from tabular.value_iteration import MountainCarGrid

SIZE = 120


def side_by_side(maps: dict[str, np.ndarray], path: np.ndarray, **style: Any) -> tuple[Figure, Any]:
    figure, panels = new_figure(6.4, 3.4, ncols=2, sharey=True)
    extent = np.stack([car.LOW, car.HIGH], axis=1).ravel()
    for axes, (title, values) in zip(panels, maps.items(), strict=True):
        picture = values.reshape(SIZE, SIZE).T
        image = axes.imshow(picture, origin="lower", extent=extent, aspect="auto", **style)
        axes.plot(*path.T, color="white", linewidth=1.5)
        axes.axvline(car.GOAL, color="white", linestyle=":")
        axes.set(title=title, xlabel="position (track units)")
    panels[0].set_ylabel("velocity (units a step)")
    return figure, figure.colorbar(image, ax=panels)


def pictures(run: RunData, agent: Player) -> Iterator[Exhibit]:
    states = car.grid(SIZE)
    q = {
        "learned": agent.evaluate(states[:, None].repeat(agent.frames, axis=1)),
        "true": MountainCarGrid(300, run.gamma, tolerance=1e-6).q_values(states),
    }
    path = np.array([moment.observation for moment in arena_for(agent).play(seed=0)])

    values = {name: table.max(axis=1) for name, table in q.items()}
    low = min(v.min() for v in values.values())
    figure, bar = side_by_side(values, path, vmin=low, vmax=0, cmap="viridis")
    bar.set_label("max Q (discounted reward)")
    caption = (
        f"The true values come from value iteration at the same discount, {run.gamma}. The white "
        f"line is one greedy game of {len(path)} steps, and the dotted line is the flag. Far from "
        "its path the agent has seen little, and need not be right."
    )
    yield Exhibit("The value of each state", caption, figure)

    policies = {name: table.argmax(axis=1) for name, table in q.items()}
    colours = ListedColormap([COLOURS[0], "0.6", COLOURS[4]])
    style = {"cmap": colours, "vmin": -0.5, "vmax": 2.5, "interpolation": "nearest"}
    figure, bar = side_by_side(policies, path, **style)
    bar.set_ticks(range(3), labels=car.ACTIONS)
    yield Exhibit("The policy", "The action with the highest Q in each state.", figure)
