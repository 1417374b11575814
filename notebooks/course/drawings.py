"""The figures that only the course needs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from common.lab.report.figures import COLOURS, new_figure


def lakes(q_tables: Mapping[str, np.ndarray]) -> Figure:
    """FrozenLake under each (actions, states) table: every square's value and best move."""
    figure, panels = new_figure(2.3 * len(q_tables), 2.5, ncols=len(q_tables), squeeze=False)
    for axes, (title, q) in zip(panels[0], q_tables.items(), strict=True):
        values = q.max(axis=0)
        axes.imshow(values.reshape(4, 4), cmap="Blues", vmin=0, vmax=1.6)
        for state in np.flatnonzero(values):
            text = f"{'←↓→↑'[q[:, state].argmax()]}\n{values[state]:.2f}"
            axes.text(state % 4, state // 4, text, ha="center", va="center", fontsize=9)
        axes.set(title=title, xticks=[], yticks=[])
    return figure


def screens(images: Mapping[str, np.ndarray]) -> Figure:
    figure, panels = new_figure(2.1 * len(images), 3, ncols=len(images))
    for axes, (title, image) in zip(panels, images.items(), strict=True):
        axes.imshow(image, cmap="gray", interpolation="nearest")
        axes.set(title=title, xlabel=" x ".join(map(str, image.shape)), xticks=[], yticks=[])
    return figure


def episode_lengths(runs: Mapping[str, Sequence[int]]) -> Figure:
    figure, axes = new_figure(6.4)
    for (label, lengths), colour in zip(runs.items(), COLOURS, strict=False):
        style = "o-" if len(lengths) <= 50 else "."
        axes.plot(range(1, len(lengths) + 1), lengths, style, color=colour, ms=4, label=label)
    axes.set(xlabel="episode", ylabel="steps to reach the flag", yscale="log")
    axes.legend()
    return figure


def arrows(policy: Sequence[Sequence[int]], shaded: np.ndarray) -> Figure:
    """A grid's action in each square but the last, which is the goal."""
    figure, axes = new_figure(3.2, 3.2)
    axes.imshow(shaded, cmap="Oranges", vmin=0, vmax=2)
    for (row, column), action in np.ndenumerate(np.array(policy)):
        goal = (row + 1, column + 1) == shaded.shape
        axes.text(column, row, "★" if goal else "↑→↓←"[action], ha="center", va="center", size=16)
    axes.set(title="The policy", xticks=[], yticks=[])
    return figure
