"""Value iteration and Q iteration: the exact answers to FrozenLake and to MountainCar.

Playing Games article, "数学模型" and "迭代算法".
"""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Annotated, NamedTuple

import gymnasium as gym
import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse

from common import car
from common.program.main import run_demo
from common.program.settings import Fraction, Options, Rate, Seed, Whole

MAX_SWEEPS = 5_000


@dataclass(frozen=True)
class Settings(Options):
    seed: Seed = 0
    """MountainCar is scored from 100 starts: `reset(seed=...)` from this one up."""
    gamma: Fraction = 0.99
    """FrozenLake's discount. MountainCar has none, so that a value is minus the steps to go."""
    grid: Annotated[Whole, Field(ge=20, le=2000)] = 500
    """MountainCar's grid points along position, and along velocity."""
    tolerance: Rate = 1e-4
    """Stop once a sweep changes no value by more than this."""


class MDP(NamedTuple):
    """A finite Markov decision process. A step that ends the episode leads to no state."""

    transitions: sparse.csr_array  # P(s' | s, a), in row a * states + s
    rewards: np.ndarray  # R(s, a), as (actions, states)
    gamma: float

    def backup(self, v: np.ndarray) -> np.ndarray:
        # Q(s, a) = R(s, a) + gamma sum_s' P(s' | s, a) V(s')
        return self.rewards + self.gamma * (self.transitions @ v).reshape(self.rewards.shape)


def value_iteration(mdp: MDP, tolerance: float = 1e-4) -> tuple[np.ndarray, int]:
    # V(s) <- max_a [R(s, a) + gamma sum_s' P(s' | s, a) V(s')]
    return iterate(lambda v: mdp.backup(v).max(axis=0), np.zeros_like(mdp.rewards[0]), tolerance)


def q_iteration(mdp: MDP, tolerance: float = 1e-4) -> tuple[np.ndarray, int]:
    # Q(s, a) <- R(s, a) + gamma sum_s' P(s' | s, a) max_a' Q(s', a')
    return iterate(lambda q: mdp.backup(q.max(axis=0)), np.zeros_like(mdp.rewards), tolerance)


def iterate(
    sweep: Callable[[np.ndarray], np.ndarray], values: np.ndarray, tolerance: float
) -> tuple[np.ndarray, int]:
    """Sweep until the values stop changing. Returns them, and the number of sweeps."""
    change, sweeps = np.inf, 0
    while change > tolerance and sweeps < MAX_SWEEPS:
        values, before = sweep(values), values
        change, sweeps = np.abs(values - before).max(), sweeps + 1
    return values, sweeps


def frozen_lake(gamma: float) -> MDP:
    """Gymnasium's slippery 4 x 4 lake, from the table of outcomes that it publishes."""
    outcomes = gym.make("FrozenLake-v1").get_wrapper_attr("P")
    transitions, rewards = np.zeros((4, 16, 16)), np.zeros((4, 16))
    for s, a in product(range(16), range(4)):
        for probability, s_, reward, terminal in outcomes[s][a]:
            rewards[a, s] += probability * reward
            transitions[a, s, s_] += 0 if terminal else probability
    return MDP(sparse.csr_array(transitions.reshape(-1, 16)), rewards, gamma)


class MountainCarGrid:
    """MountainCar made finite: a car between grid points counts as a blend of the four nearest."""

    def __init__(self, size: int = 500, gamma: float = 1.0, tolerance: float = 1e-4) -> None:
        self.size, self.gamma, self.tolerance = size, gamma, tolerance

    def mdp(self, states: np.ndarray) -> MDP:
        """Every action from each of `states`, leading to the points of the grid."""
        moves = [car.drive(states, action) for action in range(len(car.ACTIONS))]
        landed, arrived = map(np.concatenate, zip(*moves, strict=True))
        place = (landed - car.LOW) / (car.HIGH - car.LOW) * (self.size - 1)
        corner = np.minimum(place.astype(np.int32), self.size - 2)
        x, y = (place - corner).astype(np.float32).T
        shares = np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y], axis=1)
        shares[arrived] = 0
        points = corner[:, :1] * self.size + corner[:, 1:] + [0, 1, self.size, self.size + 1]
        row_starts = np.arange(0, shares.size + 1, 4, dtype=np.int32)
        blend = shares.ravel(), points.ravel().astype(np.int32), row_starts
        transitions = sparse.csr_array(blend, shape=(len(landed), self.size**2))
        return MDP(transitions, np.full((len(moves), len(states)), -1, np.float32), self.gamma)

    @cached_property
    def solution(self) -> tuple[np.ndarray, int]:
        return value_iteration(self.mdp(car.grid(self.size)), self.tolerance)

    def q_values(self, states: np.ndarray) -> np.ndarray:
        """The optimal Q of any states, as (states, actions)."""
        return self.mdp(states).backup(self.solution[0]).T

    def greedy_return(self, first_seed: int = 0) -> float:
        """The mean return of the greedy policy on Gymnasium's MountainCar, over 100 starts."""
        envs = gym.make_vec("MountainCar-v0", 100, "sync")
        states, _ = envs.reset(seed=first_seed)
        returns, playing = np.zeros(100), np.ones(100, bool)
        while playing.any():
            states, rewards, arrived, cut, _ = envs.step(self.q_values(states).argmax(axis=1))
            returns += rewards * playing
            playing &= ~(arrived | cut)
        return float(returns.mean())


def solve(settings: Settings) -> None:
    lake = frozen_lake(settings.gamma)
    v, v_sweeps = value_iteration(lake, settings.tolerance)
    q, q_sweeps = q_iteration(lake, settings.tolerance)
    print(f"FrozenLake: value iteration gives V(start) = {v[0]:.3f} in {v_sweeps} sweeps")
    print(f"FrozenLake: Q iteration gives max Q(start, .) = {q[:, 0].max():.3f} in {q_sweeps}")
    moves = np.where(v > 0, np.array(list("<v>^"))[q.argmax(axis=0)], ".")
    for values, row in zip(v.reshape(4, 4), moves.reshape(4, 4), strict=True):
        print("   ", *(f"{value:.3f}" for value in values), "  ", *row)

    grid = MountainCarGrid(settings.grid, tolerance=settings.tolerance)
    print(
        f"MountainCar: {grid.size} x {grid.size} states in {grid.solution[1]} sweeps; "
        f"the greedy policy returns {grid.greedy_return(settings.seed):.1f} over 100 starts"
    )


if __name__ == "__main__":
    run_demo(__name__, Settings, solve)
