"""Solutions to the exercises, for teachers. Each can be pasted over its cell, under `@check`."""

import numpy as np

from common.graph import tf

# Notebook 1


def discounted_return(rewards: list[float], gamma: float) -> float:
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


def bellman_backup(
    transitions: np.ndarray, rewards: np.ndarray, v: np.ndarray, gamma: float
) -> np.ndarray:
    return (rewards + gamma * transitions @ v).max(axis=0)


def has_converged(old: np.ndarray, new: np.ndarray, tolerance: float) -> bool:
    """The bug: no `abs`. With negative rewards values fall, so the first sweep seemed the last."""
    return np.abs(new - old).max() < tolerance


# Notebook 2


def epsilon_greedy(q_values: np.ndarray, epsilon: float, rng: np.random.RandomState) -> int:
    if rng.random_sample() < epsilon:
        return rng.randint(len(q_values))
    return int(q_values.argmax())


def q_update(
    q: float, reward: float, q_next: np.ndarray, terminal: bool, alpha: float, gamma: float
) -> float:
    target = reward if terminal else reward + gamma * q_next.max()
    return q + alpha * (target - q)


def to_cell(obs: np.ndarray, low: np.ndarray, high: np.ndarray, n_states: int) -> np.ndarray:
    """The bug: position's width served for velocity too, whose whole range spans three of them."""
    width = (high - low) / n_states
    return ((obs - low) / width).astype(int)


# Notebook 3


def td_targets(
    rewards: np.ndarray, q_next: np.ndarray, terminals: np.ndarray, gamma: float
) -> np.ndarray:
    return rewards + gamma * q_next.max(axis=1) * ~terminals


def copy_op(primary: list[tf.Variable], target: list[tf.Variable]) -> list[tf.Tensor]:
    return [tf.assign(t, p) for t, p in zip(target, primary, strict=True)]


def loss_of(q: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> float:
    """The bug: (n,) minus (n, 1) broadcasts to (n, n), which compares each Q with every target."""
    q_acted = np.take_along_axis(q, actions[:, None], axis=1)[:, 0]
    return np.mean((targets - q_acted) ** 2)


# Notebook 4


class RingBuffer:
    def __init__(self, size: int) -> None:
        self.slots: list[object] = [None] * size
        self.count = 0

    def add(self, item: object) -> None:
        self.slots[self.count % len(self.slots)] = item
        self.count += 1

    def sample(self, rng: np.random.RandomState, n: int) -> list[object]:
        filled = min(self.count, len(self.slots))
        return [self.slots[i] for i in rng.randint(filled, size=n)]


def double_targets(
    rewards: np.ndarray, q_primary: np.ndarray, q_target: np.ndarray, gamma: float
) -> np.ndarray:
    best = q_primary.argmax(axis=1)
    return rewards + gamma * q_target[np.arange(len(best)), best]


MYSTERY = "C"  # the target network is never copied, so no value is ever built on another


# Notebook 5


def conv_layer(side: int, channels: int, filters: int, kernel: int, stride: int) -> tuple[int, int]:
    return (side - kernel) // stride + 1, (kernel * kernel * channels + 1) * filters


def push_frame(state: np.ndarray, frame: np.ndarray) -> np.ndarray:
    return np.dstack([state[..., 1:], frame])


def motion(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The bug: bytes wrap around, so 0 - 200 came out as 56."""
    return after.astype(float) - before


# Notebook 6


def dueling(value: np.ndarray, advantages: np.ndarray) -> np.ndarray:
    return value + advantages - advantages.mean(axis=1, keepdims=True)


def n_step_target(
    rewards: list[float], terminals: list[bool], later_value: float, gamma: float
) -> float:
    target = later_value
    for reward, terminal in zip(rewards[::-1], terminals[::-1], strict=True):
        target = reward if terminal else reward + gamma * target
    return target


def whole_game_score(rewards: list[float], lost_lives: list[bool]) -> float:
    """The bugs: clipping rewards and stopping at a lost life are for training, not for scoring."""
    return sum(rewards)


# Notebook 7


def grid_step(row: int, column: int, action: int, size: int) -> tuple[tuple[int, int], int, bool]:
    down, across = [(-1, 0), (0, 1), (1, 0), (0, -1)][action]
    row, column = min(max(row + down, 0), size - 1), min(max(column + across, 0), size - 1)
    return (row, column), -1, row == size - 1 and column == size - 1


def huber_loss(td_errors: np.ndarray) -> np.ndarray:
    return np.where(np.abs(td_errors) < 1, 0.5 * td_errors**2, np.abs(td_errors) - 0.5)


def is_terminal(terminated: bool, truncated: bool) -> bool:
    """The bug: a time limit stops the episode, but the state that it stops in has a future."""
    return terminated
