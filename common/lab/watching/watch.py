"""`dqn watch`: a game, with the agent's Q values as bars beside it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic.dataclasses import dataclass

from common.lab.evaluation import AGENT, PlayOptions
from common.lab.play import Game, new_game
from common.lab.runs.agents import load_agent
from common.lab.runs.storage import replacing
from common.lab.watching.gif import write_gif
from common.program.errors import UsageError
from common.program.flags import parse
from common.program.window import Window

PANEL_WIDTH, MARGIN, TOP = 220, 12, 64
PAPER, INK, BAR, BEST_BAR = "#16181d", "#e8e8e8", "#56b4e9", "#e69f00"


@dataclass(frozen=True)
class WatchOptions(PlayOptions):
    gif: Path | None = None
    """Write the game to this file, at real speed, in place of opening a window."""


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
    image.paste(INK, (MARGIN, MARGIN + 22), lettering("Q value of each action"))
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


def watch_command(arguments: list[str]) -> None:
    """See an agent play one game, with its Q values beside it."""
    options, agent = parse("dqn watch", watch_command.__doc__, WatchOptions, arguments, **AGENT)
    if options.gif and options.gif.suffix.lower() != ".gif":
        raise UsageError(f"--gif {options.gif} should end in .gif")
    game = new_game(load_agent(agent), options.seed, options.protocol)

    if options.gif:
        with replacing(options.gif) as file:
            write_gif(file, pictures(game), game.steps_a_second)
    else:
        window = Window(game.steps_a_second, instead="write a file with --gif game.gif")
        all(map(window.show, pictures(game)))
    print(f"Score {game.score:g}" + (f", in {options.gif}" if options.gif else ""))
