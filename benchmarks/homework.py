"""Environments written as students write them, to see whether the one recipe carries over.

    dqn train Maze-v0 --code benchmarks/homework.py

The recipe was tuned with the first four in view. The others were kept back until it was fixed.
Each `reward_threshold` is a little under the best possible score.
"""

import time

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv

MOVES = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])


class Maze(gym.Env):
    """The only reward is at the far end. It reuses its array."""

    WALLS = [
        "..#.....",
        "..#.##..",
        "..#..#..",
        "..##.#..",
        ".....#..",
        "####.##.",
        ".......#",
        "..###...",
    ]
    observation_space, action_space = spaces.Box(0, 7, (2,), int), spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        self.place = np.zeros(2, int)
        return self.place, {}

    def step(self, action):
        row, column = (self.place + MOVES[action]).clip(0, 7)
        if self.WALLS[row][column] == ".":
            self.place[:] = row, column
        arrived = self.place.tolist() == [7, 7]
        return self.place, float(arrived), arrived, False, {}


class Fetch(gym.Env):
    """Gymnasium's tutorial: reach a target that is somewhere else each time."""

    place = spaces.Box(0, 6, (2,), int)
    observation_space = spaces.Dict(agent=place, target=place)
    action_space = spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.agent, self.target = np.transpose(divmod(self.np_random.choice(49, 2, False), 7))
        return {"agent": self.agent, "target": self.target}, {}

    def step(self, action):
        self.agent = (self.agent + MOVES[action]).clip(0, 6)
        arrived = np.array_equal(self.agent, self.target)
        return {"agent": self.agent, "target": self.target}, int(arrived), arrived, False, {}


class Catch(gym.Env):
    """A small colour picture. The actions are -1, 0 and 1."""

    side, zoom = 10, 2
    action_space = spaces.Discrete(3, start=-1)

    def __init__(self):
        self.observation_space = spaces.Box(0, 255, (*[self.side * self.zoom] * 2, 3), np.uint8)

    def picture(self):
        cells = np.zeros((self.side, self.side, 3), np.uint8)
        cells[self.row, self.column, 0] = cells[-1, self.paddle, 1] = 255
        return cells.repeat(self.zoom, 0).repeat(self.zoom, 1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.row, self.column, self.paddle = 0, self.np_random.integers(self.side), self.side // 2
        return self.picture(), {}

    def step(self, action):
        self.row, self.paddle = self.row + 1, min(max(self.paddle + action, 0), self.side - 1)
        landed = self.row == self.side - 1
        return self.picture(), landed * (1 if self.paddle == self.column else -1), landed, False, {}


class Thermostat(gym.Env):
    """Unbounded observations far from zero, and rewards in the thousands. It never terminates."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.kelvin, self.wanted = self.np_random.uniform(285, 300, 2)
        return np.array([self.kelvin, self.wanted * 1000]), {}

    def step(self, action):
        self.kelvin += action - 1 + self.np_random.normal(0, 0.1)
        reward = -1000 * abs(self.kelvin - self.wanted)
        return np.array([self.kelvin, self.wanted * 1000]), reward, False, False, {}


class KeyAndDoor(gym.Env):
    """Fetch the key from one corner, then reach the door in another. Rewards are tiny."""

    observation_space = spaces.Tuple([spaces.MultiDiscrete([6, 6]), spaces.Discrete(2)])
    action_space = spaces.Discrete(4, start=1)

    def reset(self, seed=None, options=None):
        self.place, self.key = np.zeros(2, int), False
        return (self.place, int(self.key)), {}

    def step(self, action):
        self.place = (self.place + MOVES[action - 1]).clip(0, 5)
        self.key |= self.place.tolist() == [5, 0]
        out = self.key and self.place.tolist() == [0, 5]
        return (self.place, int(self.key)), 0.01 if out else -0.0001, out, False, {}


class WindyGrid(gym.Env):
    """Sutton and Barto's example 6.5, with no time limit. The shortest way takes 15 steps."""

    WIND = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    observation_space, action_space = spaces.Discrete(70), spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        self.place = np.array([3, 0])
        return 30, {}

    def step(self, action):
        self.place = (self.place + MOVES[action] - [self.WIND[self.place[1]], 0]).clip(0, [6, 9])
        cell = int(self.place @ [10, 1])
        return cell, -1, cell == 37, False, {}


class Shop(gym.Env):
    """Order stock for 30 days of random demand. Ordering up to 7 each day earns about 2,300."""

    observation_space = spaces.Box(0, 30, (2,), np.float32)
    action_space = spaces.Discrete(11)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.stock = self.day = 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.stock, self.day = min(self.stock + action, 30), self.day + 1
        sold = min(self.stock, self.np_random.poisson(5))
        self.stock -= sold
        profit = 50 * sold - 30 * action - 5 * self.stock
        return np.array([self.stock, self.day], np.float32), profit, self.day == 30, False, {}


class BigCatch(Catch):
    side, zoom = 16, 4


class SlowPole(CartPoleEnv):
    """For timing: each step takes a millisecond, as a simulator's might."""

    def step(self, action):
        done = time.perf_counter() + 0.001
        while time.perf_counter() < done:
            pass
        return super().step(action)


for maker, threshold, limit in [
    (Maze, 1, 200),
    (Fetch, 0.99, 50),
    (Catch, 0.95, None),
    (Thermostat, -45_000, 60),
    (KeyAndDoor, 0.0084, 100),
    (WindyGrid, -15, None),
    (Shop, 2200, None),
    (BigCatch, 0.95, None),
    (SlowPole, 475, 500),
]:
    gym.register(f"{maker.__name__}-v0", maker, threshold, max_episode_steps=limit)
