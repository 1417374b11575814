"""Stable-Baselines3 on our jobs, with RL Baselines3 Zoo's tuned settings.

This file runs in the peers' own virtual environment (`make bench` builds it). Each line printed is
JSON, and the last is the result. The clock starts after the imports and the set-up.
"""

import argparse
import json
import time
from collections import deque
from functools import partial

import ale_py
import gymnasium as gym
import numpy as np
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack

HUMAN = 31.8
Figures = dict[str, float]

gym.register_envs(ale_py)


class Clock(BaseCallback):
    """Stops after `seconds`, or once the last 30 whole games have scored `enough`."""

    def __init__(self, seconds: float, enough: float) -> None:
        super().__init__()
        self.seconds, self.enough = seconds, enough
        self.scores: deque[float] = deque(maxlen=30)
        self.start = self.reported = time.perf_counter()

    def score(self) -> float:
        return sum(self.scores) / max(len(self.scores), 1)

    def figures(self) -> Figures:
        seconds = round(time.perf_counter() - self.start, 1)
        return {"seconds": seconds, "steps": self.num_timesteps, "score": round(self.score(), 1)}

    def _on_step(self) -> bool:
        self.scores.extend(i["episode"]["r"] for i in self.locals["infos"] if "episode" in i)
        now = time.perf_counter()
        if now - self.reported > 20:
            self.reported = now
            print(json.dumps(self.figures()), flush=True)
        return now - self.start < self.seconds and self.score() <= self.enough


def timed(
    model: BaseAlgorithm, seconds: float, steps: int = 10_000_000, enough: float = HUMAN
) -> Figures:
    clock = Clock(seconds, enough)
    model.learn(steps, clock)
    return clock.figures()


def breakout(envs: int, seed: int) -> VecFrameStack:
    return VecFrameStack(make_atari_env("BreakoutNoFrameskip-v4", envs, seed), 4)


def atari_dqn(seed: int, learning_starts: int) -> DQN:
    return DQN(
        "CnnPolicy",
        breakout(1, seed),
        seed=seed,
        buffer_size=100_000,
        learning_rate=1e-4,
        batch_size=32,
        learning_starts=learning_starts,
        target_update_interval=1000,
        train_freq=4,
        exploration_fraction=0.1,
        exploration_final_eps=0.01,
    )


def dqn(seed: int, seconds: float) -> Figures:
    return timed(atari_dqn(seed, learning_starts=100_000), seconds)


def dqn_throughput(seed: int, seconds: float) -> Figures:
    """Learning from the start: the Nature network, a batch of 32 every 4 steps, epsilon 0.1."""
    model = atari_dqn(seed, learning_starts=100)
    model.exploration_schedule = lambda _: 0.1
    return timed(model, seconds)


def ppo(seed: int, seconds: float) -> Figures:
    model = PPO(
        "CnnPolicy",
        breakout(8, seed),
        seed=seed,
        n_steps=128,
        n_epochs=4,
        batch_size=256,
        learning_rate=lambda left: 2.5e-4 * left,
        clip_range=lambda left: 0.1 * left,
        vf_coef=0.5,
        ent_coef=0.01,
    )
    return timed(model, seconds)


SETTINGS = [
    *["learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma"],
    *["target_update_interval", "train_freq", "gradient_steps"],
    *["exploration_fraction", "exploration_final_eps"],
]
ZOO = {  # the steps, then the values of SETTINGS
    "MountainCar-v0": (120_000, 4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.2, 0.07),
    "CartPole-v1": (50_000, 2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04),
    "Acrobot-v1": (100_000, 6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1),
    "LunarLander-v3": (100_000, 6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1),
}


def classic(name: str, seed: int, seconds: float) -> Figures:
    """The time for the Zoo's steps; the score is the greedy return over `reset(seed=0..99)`."""
    steps, *values = ZOO[name]
    settings = dict(zip(SETTINGS, values, strict=True))
    model = DQN("MlpPolicy", name, seed=seed, policy_kwargs={"net_arch": [256, 256]}, **settings)
    figures = timed(model, seconds, steps, enough=np.inf)
    env, returns = gym.make(name), np.zeros(100)
    for start in range(100):
        observation, done = env.reset(seed=start)[0], False
        while not done:
            action = int(model.predict(observation, deterministic=True)[0])
            observation, reward, terminated, truncated, _ = env.step(action)
            returns[start] += reward
            done = terminated or truncated
    return figures | {"score": float(returns.mean())}


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (dqn, dqn_throughput, ppo)}
    jobs |= {name: partial(classic, name) for name in ZOO}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--seconds", type=float, default=5400)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(json.dumps(jobs[args.job](args.seed, args.seconds)))
