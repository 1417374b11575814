"""Several games of Atari, as a tuned agent trains on them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from common.envs.atari import Atari
from common.preprocessing import cells
from common.program.state import State
from common.tuned.games import Games, Outcome

# Breakout's field, without the score above it. Every other game is seen whole.
CROPS = {"breakout": slice(34, 194)}


def preprocess(game: str, screen: np.ndarray) -> np.ndarray:
    return cells(screen[CROPS.get(game, slice(None))])


@cache
def steers_up_and_down(game: str) -> bool:
    """Whether the buttons change an upright strip of the screen, as they do with Pong's paddle."""
    console, frames = Atari(game, np.random.RandomState(0), noops=0), []
    for action in range(len(console.buttons)):
        console.reset()
        screens = [console.step(action)[0] for _ in range(15)]  # hold it for a second
        frames.append(preprocess(game, screens[-1]))
    changed = np.ptp(frames, axis=0) > 0
    height, width = changed.sum(axis=0).max(), changed.sum(axis=1).max()
    return bool(height > 2.5 * width)


def learning_signal(life_ends: bool, points: float, lost_life: bool) -> tuple[float, bool]:
    """Reward clipping, so that one learning rate suits every game (Mnih et al. 2015)."""
    return (points > 0) - (points < 0), life_ends and lost_life


class AtariGames(Games):
    remembered = ("scores", "lengths")

    def __init__(
        self,
        game: str,
        envs: int,
        seed: int,
        sticky: float,
        life_ends: bool,
        see: Callable[[np.ndarray], np.ndarray] = cells,
    ) -> None:
        self.life_ends, self.see = life_ends, see
        rngs = [np.random.RandomState([seed, i]) for i in range(envs)]
        self.consoles = [Atari(game, rng, sticky=sticky) for rng in rngs]
        self.scores, self.lengths = np.zeros(envs), np.zeros(envs, int)

    def step(self, actions: np.ndarray) -> Outcome:
        firsts = np.array([console.over for console in self.consoles])
        played = map(self._step_one, self.consoles, actions.tolist(), strict=True)
        frames, points, rewards, terminals = map(np.array, zip(*played, strict=True))
        self.scores = np.where(firsts, 0, self.scores + points)
        self.lengths = np.where(firsts, 0, self.lengths + 1)
        over = [i for i, console in enumerate(self.consoles) if console.over]
        finished = [(float(self.scores[i]), int(self.lengths[i])) for i in over]
        return Outcome(frames, rewards, terminals, firsts, finished)

    def _step_one(self, console: Atari, action: int) -> tuple[np.ndarray, float, float, bool]:
        if console.over:
            return self.see(console.reset()), 0.0, 0.0, False
        lives = console.ale.lives()
        screen, points = console.step(action)
        reward, terminal = learning_signal(self.life_ends, points, console.ale.lives() < lives)
        return self.see(screen), points, reward, terminal or console.ale.game_over()

    def render(self) -> np.ndarray:
        return self.consoles[0].ale.getScreenRGB()

    def get_state(self) -> State:
        return super().get_state() | {str(i): c.get_state() for i, c in enumerate(self.consoles)}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        for i, console in enumerate(self.consoles):
            console.set_state(state[str(i)])
