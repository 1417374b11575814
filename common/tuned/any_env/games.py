"""Several copies of a Gymnasium environment, as the tuned agent trains on them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from common.envs.gymnasium_env import Checked, actions_of
from common.program.errors import UserError, note
from common.program.state import State
from common.tuned.any_env.observations import Observations
from common.tuned.games import Games, Outcome


class GymGames(Games):
    """An episode is saved as its seed and its actions, and restored by playing them again."""

    remembered = ("rng", "seeds", "scores", "over", "frames", "reward_unit")

    def __init__(
        self, new_env: Callable[..., Checked], count: int, observations: Observations, seed: int
    ) -> None:
        self.new_env, self.observations = new_env, observations
        self.envs = envs = [new_env() for _ in range(count)]
        if len({id(env.unwrapped) for env in envs}) < count:
            raise UserError("the function gave one environment twice; make a new one in each call")
        self.drawing = False
        self.choices = actions_of(envs[0].action_space)
        self.rng = np.random.RandomState([seed, 0])
        self.seeds, self.scores = np.zeros(len(envs), int), np.zeros(len(envs))
        self.over = np.ones(len(envs), bool)
        self.frames = np.zeros((len(envs), observations.size), observations.dtype)
        self.taken: list[list[int]] = [[] for _ in envs]
        self.reward_unit = 1.0
        self.careful = False  # check every observation in full

    def step(self, actions: np.ndarray) -> Outcome:
        firsts = self.over
        # Seeds below 1000 are left for scoring.
        self.seeds[firsts] = self.rng.randint(1000, 2**31 - 1, firsts.sum())
        games = range(len(self.envs))
        played = map(self._step_one, games, actions.tolist(), firsts.tolist(), strict=True)
        seen, *rest = zip(*played, strict=True)
        rewards, terminals, cut = map(np.array, rest)
        self.observations.check(self.frames, list(seen))
        self.scores, self.over = np.where(firsts, 0, self.scores + rewards), terminals | cut
        finished = [(float(self.scores[i]), len(self.taken[i])) for i in np.flatnonzero(self.over)]
        self.reward_unit = self.reward_unit or float(np.abs(rewards).max()) / 10  # the first ever
        return Outcome(self.frames, rewards / (self.reward_unit or 1), terminals, firsts, finished)

    def _step_one(self, i: int, action: int, first: bool) -> tuple[Any, float, bool, bool]:
        if first:
            self.taken[i] = []
            result = self.envs[i].reset(seed=int(self.seeds[i]))[0], 0.0, False, False
        else:
            self.taken[i].append(action)
            result = self.envs[i].step(self.choices[action])[:4]
        if self.careful:
            self.observations.check_fully(result[0])
        self.frames[i] = self.observations.frame(result[0])
        return result

    def render(self) -> np.ndarray:
        if not self.drawing:  # some environments are slower once they can draw
            self.drawing, self.envs[0] = True, self.new_env(drawn=True)
            self._replay(0, self.taken[0])
        return self.envs[0].render()

    def get_state(self) -> State:
        taken = {str(i): np.array(actions, np.int16) for i, actions in enumerate(self.taken)}
        return super().get_state() | taken

    def set_state(self, state: State) -> None:
        super().set_state(state)
        lost = []
        for i in np.flatnonzero(~self.over).tolist():
            score = self._replay(i, state[str(i)].tolist())
            if score != self.scores[i] or not np.array_equal(self.frames[i], state["frames"][i]):
                lost.append(i)
        self.over[lost] = True
        if lost:
            note(
                "this is no longer identical to an unbroken run: the same seed and actions gave "
                "another episode, so new ones begin. Draw all chance from `self.np_random`."
            )

    def _replay(self, i: int, actions: list[int]) -> float | None:
        """Play the episode again so far. Returns its score, or None if it ends on the way."""
        self._step_one(i, 0, first=True)
        score = 0.0
        for action in actions:
            _, reward, terminated, truncated = self._step_one(i, action, first=False)
            score += reward
            if terminated or truncated:
                return None
        return score
