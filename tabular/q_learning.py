"""Q-learning on MountainCar with a 40 x 40 x 3 table. Seed 0 gives the article's ten lines.

Deep Q-Learning article, "Q-Learning算法".
"""

from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from common.envs.old_gym import OldMountainCar
from common.envs.task import Task
from common.events import Episode, Events, SavePoint, Step, Tally
from common.program.main import Weights, main
from common.program.player import Player
from common.program.settings import EpisodeSettings, Fraction, Positive, Whole
from mountain_car.lab.task import mountain_car
from tabular.lab.table import Table


@dataclass(frozen=True)
class Settings(EpisodeSettings):
    n_states: Annotated[Whole, Field(ge=2, le=2000)] = 40
    """Cells along position, and along velocity."""
    initial_lr: Fraction = 1.0
    """The learning rate, alpha, at the start."""
    min_lr: Fraction = 0.005
    """Alpha never falls below this."""
    gamma: Fraction = 0.99
    """The discount. The listing also uses it to decay alpha."""
    epsilon: Fraction = 0.05
    """The chance of a random action."""
    decay_every: Positive = 100
    """Episodes between decays of alpha. At 100, ten episodes see none (erratum 6)."""
    terminal_mask: bool = False
    """Count no future value at the flag (fixes erratum 7)."""
    float32_state: bool = False
    """Round the state as Gymnasium does, which puts velocity 0 in cell 20 (fixes erratum 8)."""
    as_printed: bool = False
    """Print "total reward 0", as the article does (erratum 5)."""


def discretization(env: OldMountainCar, obs: np.ndarray, n_states: int = 40) -> tuple[int, int]:
    env_low = env.observation_space.low
    env_high = env.observation_space.high
    env_den = (env_high - env_low) / n_states

    # The bounds are float32 and `obs` is float64, so velocity 0 falls in cell 19 (erratum 8).
    pos_scaled, vel_scaled = (obs - env_low) / env_den
    return min(int(pos_scaled), n_states - 1), min(int(vel_scaled), n_states - 1)


def cell(env: OldMountainCar, obs: np.ndarray, settings: Settings) -> tuple[int, int]:
    precision = np.float32 if settings.float32_state else np.float64
    return discretization(env, np.asarray(obs, precision), settings.n_states)


def build(settings: Settings) -> Table:
    # One value for each position, velocity and action.
    return Table((settings.n_states, settings.n_states, 3), settings.seed, settings.device)


def train(table: Table, settings: Settings, start: Tally) -> Events:
    env = OldMountainCar(settings.seed, start.episodes)
    q_table, rng, gamma = table.q_table, table.rng, settings.gamma

    for episode in settings.episodes_from(start.episodes):
        obs, _ = env.reset()
        pos, vel = cell(env, obs, settings)
        total_reward = 0.0
        decays = episode // settings.decay_every
        alpha = max(settings.min_lr, settings.initial_lr * gamma**decays)
        steps = 0
        while True:
            yield Step(env.render, settings.epsilon)
            if rng.random_sample() < settings.epsilon:
                a = int(rng.choice(env.action_space.n))
            else:
                a = int(q_table[pos, vel].argmax())

            obs, reward, terminate, _, _ = env.step(a)

            # Q(s, a) <- (1 - alpha) Q(s, a) + alpha (r + gamma max Q(s', .))
            # The article has no terminal case (erratum 7).
            pos_, vel_ = cell(env, obs, settings)
            future = 0.0 if terminate and settings.terminal_mask else q_table[pos_, vel_].max()
            target = reward + gamma * future
            q_table[pos, vel, a] = (1 - alpha) * q_table[pos, vel, a] + alpha * target

            pos, vel = pos_, vel_
            total_reward += reward  # the line that the article forgot (erratum 5)
            steps += 1
            if terminate:
                break
        shown = 0 if settings.as_printed else int(total_reward)
        line = f"Episode {episode + 1} completed with total reward {shown} in {steps} steps"
        yield Episode(total_reward, steps, line)
        yield SavePoint()


# The listing ends here. The rest lets the `dqn` command score and show the agent.


def task(settings: Settings) -> Task:
    return mountain_car(gamma=settings.gamma)


def player(settings: Settings, weights: Weights) -> Player:
    env, q_table = OldMountainCar(), build(settings).q_table
    q_table[...] = weights["q_table"]
    return Player(
        task(settings),
        lambda states: np.array([q_table[cell(env, s[0], settings)] for s in states]),
    )


if __name__ == "__main__":
    main(__name__)
