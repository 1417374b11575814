"""Any Atari game, as the lab scores and draws it."""

import csv
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from statistics import fmean
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from common.envs.atari import FRAMES_A_SECOND, Atari, find_game, first_look
from common.envs.task import FrameSkip, Protocol, Task

REFERENCE = Path(__file__).with_name("reference")
HUMAN_LEVEL = 0.75  # the share of a human's score that Mnih et al. (2015) call human level
NOTED_STATES = 1500  # from the start of a game
PROTOCOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "nature": (
        "up to 30 no-ops, epsilon 0.05, 18,000 frames at most, no sticky actions",
        {"epsilon": 0.05, "noops": 30, "frame_limit": 18_000},
    ),
    "sticky": (
        "sticky actions 0.25, epsilon 0.001, 108,000 frames at most",
        {"epsilon": 0.001, "noops": 0, "frame_limit": 108_000, "sticky": 0.25},
    ),
}
# Read by eye from assets/A1_A2_A4_0.00025lr.png in github.com/devsisters/DQN-tensorflow.
POINTS_A_LIFE = {0: 0.25, 2.5e6: 0.4, 3e6: 1.2, 4e6: 2.3, 6e6: 4.5, 8e6: 6, 12e6: 8.5, 16e6: 10}
SOURCE_CURVE = {
    "the article's source (published for one life, times 5)": {
        step: 5 * points for step, points in POINTS_A_LIFE.items()
    }
}


class ScoredGame(gym.Env[np.ndarray, int]):
    """A game in which the protocol replaces a share `epsilon` of the actions with random ones."""

    def __init__(self, game: str, frame_skip: FrameSkip, epsilon: float, **rules: Any) -> None:
        self.new_console = lambda rng: Atari(game, rng, frame_skip, **rules)
        self.epsilon = epsilon
        frames = frame_skip if isinstance(frame_skip, int) else fmean(range(*frame_skip))
        self.metadata = {"render_fps": FRAMES_A_SECOND / frames}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Any]:
        self.console = self.new_console(np.random.RandomState(seed))
        self.screen = self.console.reset()
        return self.screen, {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        console, lives = self.console, self.console.ale.lives()
        if console.rng.random_sample() < self.epsilon:
            action = console.rng.randint(len(console.buttons))
        self.screen, points = console.step(action)
        return self.screen, points, console.over, False, {"lost_life": console.ale.lives() < lives}

    def render(self) -> Any:
        return self.screen.repeat(2, axis=0).repeat(2, axis=1)


class Note(NamedTuple):
    """What the report's pictures need of one step."""

    value: float  # max Q
    frames: tuple[np.ndarray, ...]  # the state, where a picture will use it
    ram: np.ndarray  # for the linear probe's answers. No agent ever sees it.


def take_note(game: Any) -> Note:
    agent = game.agent
    wanted = len(game.notes) < NOTED_STATES and (game.seed == 0 or agent.features)
    frames = tuple(agent.history.frames) if wanted else ()
    return Note(float(agent.q_values.max()), frames, game.env.console.ale.getRAM())


@cache
def nature_scores() -> dict[str, dict[str, float]]:
    """Scores by game, from Mnih et al. (2015), Extended Data Table 2."""
    columns = {"random": "random", "human": "human", "Nature DQN": "dqn"}
    rows = csv.DictReader((REFERENCE / "nature_scores.csv").read_text("utf-8").splitlines())
    return {find_game(r["game"]): {who: float(r[c]) for who, c in columns.items()} for r in rows}


def human_share(game: str, score: float) -> float:
    """The human-normalised score: 0 for random play, and 1 for the human."""
    known = nature_scores()[game]
    return (score - known["random"]) / (known["human"] - known["random"])


def atari(game: str, frame_skip: FrameSkip, max_pool: bool = False, **learning: Any) -> Task:
    screen, action_names = first_look(game)
    make_env = partial(ScoredGame, game, frame_skip, max_pool=max_pool)
    source, unlike = "published, under the nature protocol", ""
    if (frame_skip, max_pool) != (4, True):
        frames = (
            frame_skip if isinstance(frame_skip, int) else f"{frame_skip[0]} to {frame_skip[1] - 1}"
        )
        unlike = f"; but an action lasts {frames} frames" + ", with no max pooling" * (not max_pool)
        source += ", where an action lasts 4 frames, with max pooling of the last two"
    return Task(
        game,
        action_names,
        gym.spaces.Box(0, 255, screen.shape, np.uint8),
        [
            Protocol(name, text + unlike, 30, partial(make_env, **rules))
            for name, (text, rules) in PROTOCOLS.items()
        ],
        nature_scores().get(game, {}),
        source,
        # Imported only for a report, since Matplotlib is slow to load.
        pictures=lambda run, agent: resolve_name("breakout.lab.pictures:pictures")(run, agent),
        make_env_for_people=partial(ScoredGame, game, 2, epsilon=0, frame_limit=18_000),
        take_note=take_note,
        frame_skip=frame_skip,
        max_pool=max_pool,
        **learning,
    )
