"""Games as pictures: one with its Q values beside it, or a run's stages side by side."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from common.lab.play import Game, new_game
from common.lab.runs import snapshots
from common.lab.runs.agents import load_agent
from common.lab.runs.folder import RunFolder

PANEL_WIDTH, MARGIN, TOP = 220, 12, 76
PAPER, INK, FAINT, BAR, BEST_BAR = "#16181d", "#e8e8e8", "#a0a4ad", "#56b4e9", "#e69f00"
STAGE_HEIGHT = 210


@lru_cache(1000)
def lettering(text: str) -> Image.Image:
    """A mask of the text. Drawing letters is slow, and the same few keep coming."""
    font = ImageFont.load_default(14)
    mask = Image.new("L", (int(font.getlength(text)) + 1, 18))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


def panel(height: int, names: Sequence[str], q_values: np.ndarray, score: float) -> np.ndarray:
    image = Image.new("RGB", (PANEL_WIDTH, height), PAPER)
    image.paste(INK, (MARGIN, MARGIN), lettering(f"Score {score:g}"))
    image.paste(INK, (MARGIN, MARGIN + 20), lettering("Q value of each action"))
    image.paste(FAINT, (MARGIN, MARGIN + 38), lettering("Bars magnify the differences"))
    shown = np.sort(np.argsort(-q_values, kind="stable")[: (height - TOP) // 19])  # all that fit
    names, q_values = [names[i] for i in shown], q_values[shown]
    row = min(48, (height - TOP) // len(names))
    # The values differ far less than their size, so each bar shows how far it is behind the best.
    span = max(np.ptp(q_values), 0.1 * np.abs(q_values).max(), 1e-6)
    lengths = (PANEL_WIDTH - 2 * MARGIN) * (1 - 0.9 * (q_values.max() - q_values) / span)
    for action, (name, q, length) in enumerate(zip(names, q_values, lengths, strict=True)):
        y = TOP + action * row
        colour = BEST_BAR if action == q_values.argmax() else BAR
        image.paste(colour, (MARGIN, y + 16, MARGIN + int(length), y + max(18, row - 14)))
        image.paste(INK, (MARGIN, y), lettering(name))
        value = lettering(f"{q:.2f}")
        image.paste(INK, (PANEL_WIDTH - MARGIN - value.width, y), value)
    return np.asarray(image)


def pictures(game: Game) -> Iterator[np.ndarray]:
    while not game.over:
        screen = game.env.render()
        game.step(game.agent.act(game.observation))
        bars = panel(len(screen), game.agent.task.action_names, game.agent.q_values, game.score)
        yield np.hstack([screen, bars])


def text_panel(width: int, height: int, lines: Sequence[str]) -> np.ndarray:
    image = Image.new("RGB", (width, height), PAPER)
    for row, line in enumerate(lines):
        image.paste(INK, (MARGIN, 6 + 20 * row), lettering(line))
    return np.asarray(image)


def stages(folder: RunFolder) -> dict[int, Game]:
    """By step, the same game for the run's early, middle and late weights."""
    steps = list(snapshots.all_weights(folder))
    wanted = [steps[-1] / 16, steps[-1] / 3, steps[-1]] if steps[1:] else []
    chosen = [min(steps, key=lambda step: abs(step - near)) for near in wanted]
    return {step: new_game(load_agent(folder, at=step)) for step in dict.fromkeys(chosen)}


def side_by_side(games: dict[int, Game]) -> Iterator[np.ndarray]:
    """A game that has ended keeps its last picture."""
    columns = {}
    while playing := {step: game for step, game in games.items() if not game.over}:
        for step, game in playing.items():
            game.step(game.agent.act(game.observation))
            screen = Image.fromarray(game.env.render())
            small = ImageOps.scale(screen, STAGE_HEIGHT / screen.height, Image.Resampling.BOX)
            lines = [f"After {step:,} steps", f"Score {game.score:g}" + ", over" * game.over]
            width = max(small.width + 8, 168)
            framed = ImageOps.expand(small, (4, 0, width - small.width - 4, 4), PAPER)
            columns[step] = np.vstack([text_panel(width, 48, lines), np.asarray(framed)])
        yield np.hstack(list(columns.values()))
