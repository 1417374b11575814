"""The article's DQN on MountainCar: ten hidden units, a replay memory and a target network.

Deep Q-Learning article, "DQN解决Mountain Car问题", "DQN算法".
"""

from inspect import signature
from typing import Any, cast

import numpy as np
from pydantic.dataclasses import dataclass

from common.envs.old_gym import OldMountainCar
from common.envs.task import Task
from common.epsilon import incremented
from common.events import Episode, Events, SavePoint, Step, Tally, Update
from common.graph import Session, new_graph, tf
from common.memory import Batch
from common.program.main import Weights, main
from common.program.player import Player
from common.program.settings import Count, EpisodeSettings, Fraction, MemorySize, Positive, Rate
from common.program.state import Resumable
from mountain_car.lab.task import mountain_car

NUMPY_GLOBAL_RNG = cast(np.random.RandomState, np.random)  # what the listing draws from
COUNTERS = ("epsilon", "experience_counter", "learning_counter")


@dataclass(frozen=True)
class Settings(EpisodeSettings):
    learning_rate: Rate = 0.001
    """Adam's step size."""
    gamma: Fraction = 0.9
    """The discount."""
    epsilon: Fraction = 0.0
    """The chance of the greedy action at the start. Each fit raises it, up to 0.9."""
    parameter_changing_pointer: Positive = 500
    """Fits between target copies."""
    memory_size: MemorySize = 5000
    """Experiences that the replay memory holds."""
    learn_start: Count = 1000
    """Fits begin once total_steps is past this."""
    fit_every: Positive = 1
    """Steps between fits."""
    terminal_mask: bool = False
    """Count no future value when an episode ends (fixes erratum 11)."""
    sync_at_start: bool = False
    """Start the target network as a copy of the primary one (fixes erratum 15)."""


class DQN(Resumable):
    batch_size = 100
    epsilon_incrementer = 0.0002
    threads = 0
    remembered: tuple[str, ...] = (
        "sess",
        "rng",
        "memory",
        "terminals",
        *COUNTERS,
    )  # by a checkpoint

    def __init__(
        self,
        learning_rate: float,
        gamma: float,
        n_features: Any,  # a number, or the shape of a picture
        n_actions: int,
        epsilon: float,
        parameter_changing_pointer: int,
        memory_size: int,
        rng: np.random.RandomState | None = None,
        terminal_mask: bool = False,
        sync_at_start: bool = False,
        device: str = "auto",
    ) -> None:
        self.learning_rate = learning_rate
        self.gamma = gamma
        self.n_features = n_features
        self.n_actions = n_actions
        self.epsilon = epsilon
        self.experience_counter = 0
        self.experience_limit = memory_size
        self.replace_target_pointer = parameter_changing_pointer
        self.learning_counter = 0
        self.rng = rng or NUMPY_GLOBAL_RNG
        self.terminal_mask = terminal_mask
        self.build_memory()

        with new_graph(device, self.rng) as device:
            self.build_networks()
            p_params = tf.get_collection("primary_network_parameters")
            t_params = tf.get_collection("target_network_parameters")
            self.replacing_target_parameters = [
                tf.assign(t, p) for t, p in zip(t_params, p_params, strict=True)
            ]

            self.sess = self.model = Session(device, "primary_network", self.threads)
            self.sess.run(tf.global_variables_initializer())
        if sync_at_start:
            self.target_params_replaced()

    def build_memory(self) -> None:
        self.memory = np.zeros([self.experience_limit, self.n_features * 2 + 2])  # s, a, r, s'
        self.terminals = np.zeros(self.experience_limit, bool)

    def build_networks(self) -> None:
        shape = [None, *np.atleast_1d(self.n_features)]
        self.s = tf.placeholder(tf.float32, shape)
        self.qtarget = tf.placeholder(tf.float32, [None, self.n_actions])

        with tf.variable_scope("primary_network"):
            c = ["primary_network_parameters", tf.GraphKeys.GLOBAL_VARIABLES]
            self.qeval = self.q_network(self.s, c)

        with tf.variable_scope("loss"):
            self.loss = tf.reduce_mean(tf.squared_difference(self.qtarget, self.qeval))

        with tf.variable_scope("optimiser"):
            self.train = tf.train.AdamOptimizer(self.learning_rate).minimize(self.loss)

        # The same layers again, with random weights of their own until the first copy (erratum 15).
        self.st = tf.placeholder(tf.float32, shape)
        with tf.variable_scope("target_network"):
            c = ["target_network_parameters", tf.GraphKeys.GLOBAL_VARIABLES]
            self.qt = self.q_network(self.st, c)

    def q_network(self, s: tf.Tensor, c: list[str]) -> tf.Tensor:
        """One Q value for each action. There is no softmax (erratum 9)."""
        hidden_units = 10
        with tf.variable_scope("layer1"):
            w1 = xavier_variable("w1", [s.shape[1], hidden_units], c)
            b1 = xavier_variable("b1", [1, hidden_units], c)
            l1 = tf.nn.relu(tf.matmul(s, w1) + b1)

        with tf.variable_scope("layer2"):
            w2 = xavier_variable("w2", [hidden_units, self.n_actions], c)
            b2 = xavier_variable("b2", [1, self.n_actions], c)
            return tf.matmul(l1, w2) + b2

    def target_params_replaced(self) -> None:
        self.sess.run(self.replacing_target_parameters)

    def store_experience(
        self, obs: np.ndarray, a: int, r: float, obs_: np.ndarray, terminate: bool = False
    ) -> None:
        index = self.experience_counter % self.experience_limit
        self.memory[index, :] = np.concatenate((obs, [a, r], obs_))
        self.terminals[index] = terminate
        self.experience_counter += 1

    def q_values(self, states: np.ndarray) -> np.ndarray:
        return self.sess.run(self.qeval, {self.s: states})

    def epsilon_greedy(self, obs: np.ndarray) -> int:
        # Here epsilon is the chance of the greedy action, unlike the table's (erratum 14).
        if self.rng.random_sample() < self.epsilon:
            return int(self.q_values(obs[np.newaxis, :]).argmax())
        return int(self.rng.choice(self.n_actions))

    def sample(self) -> Batch:
        stored = min(self.experience_counter, self.experience_limit)
        indices = self.rng.choice(stored, size=self.batch_size)
        batch, n = self.memory[indices, :], self.n_features
        s, actions, rewards, s_ = batch[:, :n], batch[:, n], batch[:, n + 1], batch[:, -n:]
        return Batch(s, actions.astype(int), rewards, s_, self.terminals[indices])

    def fit(self) -> Update:
        s, actions, rewards, s_, terminals = self.sample()
        qt, qeval = self.sess.run([self.qt, self.qeval], {self.st: s_, self.s: s})

        # Q(s, a) <- r + gamma * max Q_target(s', .). The article has no terminal case (erratum 11).
        future = qt.max(axis=1)
        if self.terminal_mask:
            future[terminals] = 0
        # The other actions' targets are the network's own values, so they add nothing to the loss.
        qtarget = qeval.copy()
        qtarget[np.arange(self.batch_size), actions] = rewards + self.gamma * future

        _, loss = self.sess.run([self.train, self.loss], {self.s: s, self.qtarget: qtarget})

        self.epsilon = incremented(self.epsilon, self.epsilon_incrementer)

        if self.learning_counter % self.replace_target_pointer == 0:
            self.target_params_replaced()
            print("target parameters changed")

        self.learning_counter += 1
        return Update(float(loss), float(qeval.max(axis=1).mean()))


def xavier_variable(name: str, shape: list[int], c: list[str] | None) -> tf.Variable:
    return tf.get_variable(name, shape, initializer=tf.glorot_uniform_initializer(), collections=c)


def build(settings: Settings) -> DQN:
    return DQN(n_features=2, n_actions=3, **arguments(settings))


def train(dqn: DQN, settings: Settings, start: Tally) -> Events:
    env = OldMountainCar(settings.seed, start.episodes)
    total_steps = start.total_steps - start.episodes  # it misses each last step (erratum 13)

    for episode in settings.episodes_from(start.episodes):
        steps = 0
        obs, _ = env.reset()
        episode_reward = 0.0
        while True:
            yield Step(env.render, dqn.epsilon, random_share=1 - dqn.epsilon)
            action = dqn.epsilon_greedy(obs)
            obs_, reward, terminate, _, _ = env.step(action)
            dqn.store_experience(obs, action, reward, obs_, terminate)
            if total_steps > settings.learn_start and total_steps % settings.fit_every == 0:
                yield dqn.fit()
            episode_reward += reward
            if terminate:
                break
            obs = obs_
            total_steps += 1
            steps += 1
        yield finished(episode, episode_reward, dqn.epsilon, steps)
        yield SavePoint()


def finished(episode: int, reward: float, epsilon: float, steps: int) -> Episode:
    line = f"Episode {episode + 1} with Reward : {reward} at epsilon {epsilon} in steps {steps}"
    return Episode(reward, steps + 1, line)  # the printed count is one too few (erratum 13)


# The listing ends here. The rest lets the `dqn` command set up, score and show the agent.


def arguments(settings: Settings) -> dict[str, Any]:
    """The settings that are arguments of `DQN`."""
    given = {k: v for k, v in vars(settings).items() if k in signature(DQN).parameters}
    return given | {"rng": np.random.RandomState(settings.seed)}


def task(settings: Settings) -> Task:
    stored = min(settings.memory_size, settings.budget)
    return mountain_car(gamma=settings.gamma, memory_bytes=stored * 49)


def player(settings: Settings, weights: Weights) -> Player:
    dqn = build(settings)
    dqn.sess.set_weights(weights)
    return Player(task(settings), lambda states: dqn.q_values(states[:, 0]))


if __name__ == "__main__":
    main(__name__)
