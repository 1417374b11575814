"""The articles' environments, made to behave as they did in gym 0.10."""

import hashlib
from typing import Any

import ale_py
import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv

from common.envs.emulator import ScoreCounter, load_rom

gym.register_envs(ale_py)

V0_FRAME_SKIP = (2, 5)  # Breakout-v0 repeats each action for 2, 3 or 4 frames
V0_STEP_LIMIT = 10_000


class OldMountainCar(MountainCarEnv):
    """`gym.make('MountainCar-v0').unwrapped` after `env.seed(seed)`.

    It has no step limit, float64 observations, and the very starts that old gym drew.
    """

    observation_space: gym.spaces.Box
    action_space: gym.spaces.Discrete

    def __init__(self, seed: int = 0, episodes_played: int = 0) -> None:
        super().__init__(render_mode="rgb_array")
        digest = hashlib.sha512(str(seed).encode()).digest()
        self.starts = np.random.RandomState(np.frombuffer(digest[:8], "<u4"))
        self.starts.uniform(size=episodes_played)

    def reset(self, **_: Any) -> tuple[np.ndarray, dict[str, Any]]:
        self.state = (self.starts.uniform(-0.6, -0.4), 0.0)
        return np.array(self.state), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = super().step(action)
        return np.array(self.state, np.float64), reward, terminated, truncated, info


class OldAtari(ale_py.AtariEnv):
    def load_game(self) -> None:
        load_rom(self.ale, self._game)

    def reset(self, **options: Any) -> Any:
        self.counter = ScoreCounter()
        return super().reset(**options)

    def step(self, action: Any) -> Any:
        screen, reward, *rest = super().step(action)
        return screen, self.counter.true_points(reward), *rest


def old_atari(name: str = "Breakout-v0", step_limit: int | None = None) -> gym.Env[Any, Any]:
    """With no `step_limit` this is old gym's `.unwrapped`; its plain `make` had `V0_STEP_LIMIT`."""
    rules = gym.spec(name).kwargs | {"max_num_frames_per_episode": 0, "render_mode": "rgb_array"}
    env = OldAtari(**rules)
    return gym.wrappers.TimeLimit(env, step_limit) if step_limit else env


def episode_seed(seed: int, episode: int) -> int:
    """A seed for each episode, so that one can be played again without those before it."""
    return int(np.random.SeedSequence([seed, episode]).generate_state(1)[0])
