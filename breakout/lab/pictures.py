"""What an Atari agent sees, expects and attends to."""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice, product

import numpy as np
from matplotlib.figure import Figure

from breakout.lab import probe
from common.lab.play import new_game
from common.lab.report.figures import COLOURS, Exhibit, new_figure
from common.lab.runs.data import RunData
from common.lab.watching.drawing import pictures as game_pictures
from common.lab.watching.gif import gif_bytes
from common.program.player import Player, unmarked

ANIMATION_STEPS = 300
SALIENCY_GRID = 10


def animation(agent: Player) -> bytes:
    game = new_game(agent)
    return gif_bytes(islice(game_pictures(game), ANIMATION_STEPS), game.steps_a_second)


def frames_of(state: np.ndarray) -> Figure:
    figure, panels = new_figure(6.4, 2.1, ncols=len(state), squeeze=False)
    for age, axes, frame in zip(range(len(state))[::-1], panels[0], state, strict=True):
        axes.imshow(frame, cmap="gray")
        axes.set(title=f"t - {age}" if age else "t", xticks=[], yticks=[])
    return figure


def value_against_return(
    values: list[float], signals: list[tuple[float, bool]], gamma: float
) -> Figure:
    returns = accumulate(
        signals[::-1], lambda later, step: step[0] + gamma * later * (not step[1]), initial=0.0
    )
    figure, axes = new_figure(6.4)
    axes.plot(list(returns)[:0:-1], color=COLOURS[1], label="the return that followed")
    axes.plot(values, color=COLOURS[0], label="predicted: max Q")
    axes.set(xlabel="agent steps", ylabel="discounted reward")
    figure.legend(loc="outside upper left", ncols=2, frameon=False)
    return figure


def saliency(agent: Player, state: np.ndarray, background: np.ndarray) -> np.ndarray:
    """How far Q moves when each part of the state is painted over with the usual background."""
    rows, columns = (np.array_split(np.arange(n), SALIENCY_GRID) for n in background.shape)
    q, changes = agent.evaluate(state[None]), np.zeros(background.shape)
    for down, across in product(rows, columns):
        covered = state.copy()
        covered[:, down[:, None], across] = background[down[:, None], across]
        changes[down[:, None], across] = np.abs(agent.evaluate(covered[None]) - q).mean()
    return changes


def saliency_maps(agent: Player, states: np.ndarray, steps: np.ndarray) -> Figure:
    background = np.median(states[::5, -1], axis=0)
    maps = [saliency(agent, states[step], background) for step in steps]
    figure, panels = new_figure(6.4, 3.4, nrows=2, ncols=len(steps))
    for (above, below), step, changes in zip(panels.T, steps, maps, strict=True):
        above.imshow(states[step].max(axis=0), cmap="gray")
        image = below.imshow(changes, cmap="inferno", vmin=0, vmax=np.max(maps))
        above.set(title=f"step {step}", xticks=[], yticks=[])
        below.set(xticks=[], yticks=[])
    figure.colorbar(image, ax=panels, label="mean change in Q")
    return figure


def the_articles_question(run: RunData, agent: Player) -> Iterator[Exhibit]:
    if agent.task.name != "breakout" or not agent.features:
        return
    program, settings = run.program, run.settings
    assert program
    untrained = program.player(settings, program.build(settings).model.get_weights())
    assert untrained.features
    sets = probe.collect(run.games)
    sources: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "trained": agent.features,
        "untrained": untrained.features,
        "raw pixels": np.asarray,
    }

    figure, axes = new_figure(6.4)
    places = np.arange(len(probe.QUANTITIES))
    for i, (name, features) in enumerate(sources.items()):
        scores = probe.linear_probe(features, sets)
        bars = axes.bar(places + (i - 1) * 0.28, scores.clip(0), 0.28, color=COLOURS[i], label=name)
        axes.bar_label(bars, [f"{score:.2f}" for score in scores], fontsize=7)
    axes.set_xticks(places, probe.QUANTITIES)
    axes.set(ylabel="R² on held-out games (1 is perfect)", ylim=(0, 1.08))
    figure.legend(loc="outside upper left", ncols=3, frameon=False)
    caption = (
        "A linear probe: how well a weighted sum of the last hidden layer gives each quantity, "
        "beside the same network before training and the pixels themselves. The truth is read from "
        f"the emulator's RAM. It is fitted on {probe.FIT_GAMES} games and scored on "
        f"{probe.TEST_GAMES} others."
    )
    yield Exhibit("Does the network find the ball and the paddle?", caption, figure)


def pictures(run: RunData, agent: Player) -> Iterator[Exhibit]:
    caption = "The start of a game at real speed, with the Q value of each action."
    yield Exhibit("A game", caption, animation(agent))

    game = run.games[0]
    states = [np.array(note.frames) for note in game.notes if note.frames]
    steps = np.linspace(0, len(states) - 1, 6, dtype=int)[1:-1]

    caption = "One state, oldest frame first. The network is given nothing else."
    if agent.mark is not unmarked:
        caption += " Each frame's bottom row holds the number of the action chosen before it."
    yield Exhibit("What the network is given", caption, frames_of(states[steps[0]]))
    caption = "Rewards and lost lives count here as they did in training."
    figure = value_against_return(
        [note.value for note in game.notes], game.signals, agent.task.gamma
    )
    yield Exhibit("What it expected, and what it got", caption, figure)
    caption = "Above, a state's frames laid over each other. Below, what hiding each part does."
    yield Exhibit("Where it looks", caption, saliency_maps(agent, np.array(states), steps))
    yield from the_articles_question(run, agent)
