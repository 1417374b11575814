"""The Nature paper's DQN on Breakout, as the Playing Games article builds it.

Playing Games article, "代码".
"""

from dataclasses import replace
from itertools import count
from math import prod

import gymnasium as gym
import numpy as np

from breakout.lab.task import SOURCE_CURVE, atari
from breakout.nature_settings import Settings
from breakout.ops import conv2d, linear
from common.envs.old_gym import V0_FRAME_SKIP, V0_STEP_LIMIT, episode_seed, old_atari
from common.envs.task import Task
from common.epsilon import linear as annealed
from common.events import Episode, Events, SavePoint, Step, Tally, Update
from common.graph import Session, new_graph, tf
from common.memory import History, ReplayMemory
from common.preprocessing import nature_screen
from common.program.main import Weights, main
from common.program.player import Player
from common.program.state import Resumable

NOOP = 0


class Agent(Resumable):
    remembered = ("sess", "rng", "memory", "step")

    def __init__(self, n_actions: int, config: Settings | None = None) -> None:
        self.n_actions = n_actions
        self.config = config = config or Settings()
        self.rng = np.random.RandomState(config.seed)
        self.history = History(config.history_length)
        self.memory = ReplayMemory(
            config.memory_size, config.history_length, config.screen, config.batch_size, self.rng
        )
        self.step = 0

        with new_graph(config.device, self.rng) as device:
            self.build_dqn_network()
            with tf.variable_scope("optimizer"):
                self.build_optimizer()
            self.sess = self.model = Session(device, "prediction", config.threads)
            self.sess.run(tf.global_variables_initializer())
        self.update_target_q_network()

    def build_dqn_network(self) -> None:
        shape = [None, *self.config.screen, self.config.history_length]
        with tf.variable_scope("prediction"):
            self.s_t = tf.placeholder("float32", shape, name="s_t")
            self.q, self.w = self.q_network(self.s_t)

        # The article uses a target network, but never builds one (erratum 30).
        with tf.variable_scope("target"):
            self.target_s_t = tf.placeholder("float32", shape, name="target_s_t")
            self.target_q, self.t_w = self.q_network(self.target_s_t)

        with tf.variable_scope("pred_to_target"):
            self.t_w_assign_op = [tf.assign(self.t_w[name], self.w[name]) for name in self.w]

    def q_network(self, s_t: tf.Tensor) -> tuple[tf.Tensor, dict[str, tf.Variable]]:
        w = {}
        initializer = tf.truncated_normal_initializer(0, 0.02)
        relu = tf.nn.relu
        # Weights this small shrink pixels in [0, 1] to almost nothing (erratum 32).
        if self.config.pixel_scale != 1:
            s_t *= self.config.pixel_scale

        l1, w["l1_w"], w["l1_b"] = conv2d(s_t, 32, [8, 8], [4, 4], initializer, relu, name="l1")
        l2, w["l2_w"], w["l2_b"] = conv2d(l1, 64, [4, 4], [2, 2], initializer, relu, name="l2")
        l3, w["l3_w"], w["l3_b"] = conv2d(l2, 64, [3, 3], [1, 1], initializer, relu, name="l3")
        l3_flat = tf.reshape(l3, [-1, l3.shape[1:].num_elements()])

        l4, w["l4_w"], w["l4_b"] = linear(l3_flat, 512, relu, name="l4")
        q, w["q_w"], w["q_b"] = linear(l4, self.n_actions, name="q")

        if self.config.dueling:
            # Q(s, a) = V(s) + A(s, a) - mean A(s, .), with the layers above as A.
            hidden, w["l4_val_w"], w["l4_val_b"] = linear(l3_flat, 512, relu, name="value_hid")
            value, w["val_w"], w["val_b"] = linear(hidden, 1, name="value_out")
            q = value + (q - tf.reduce_mean(q, axis=1, keepdims=True))
        return q, w

    def build_optimizer(self) -> None:
        self.target_q_t = tf.placeholder("float32", [None], name="target_q_t")
        self.action = tf.placeholder("int64", [None], name="action")

        action_one_hot = tf.one_hot(self.action, self.n_actions, 1.0, 0.0, name="action_one_hot")
        q_acted = tf.reduce_sum(self.q * action_one_hot, axis=1, name="q_acted")

        self.delta = self.target_q_t - q_acted
        error = huber(self.delta) if self.config.huber else tf.square(self.delta)
        self.loss = tf.reduce_mean(error, name="loss")

        self.learning_rate_op = tf.placeholder_with_default(self.learning_rate(), [])
        rmsprop = tf.train.RMSPropOptimizer(self.learning_rate_op, momentum=0.95, epsilon=0.01)
        self.optim = rmsprop.minimize(self.loss)

    def learning_rate(self) -> float:
        config = self.config
        decay = config.learning_rate_decay ** (self.step // config.learning_rate_decay_step)
        floor = min(config.learning_rate_minimum, config.learning_rate)
        return max(floor, config.learning_rate * decay)

    @property
    def ep(self) -> float:
        """The chance of a random action."""
        config = self.config
        learned_for = self.step - config.learn_start
        return annealed(config.ep_start, config.ep_end, config.ep_end_t, learned_for)

    def q_values(self, states: np.ndarray) -> np.ndarray:
        return self.sess.run(self.q, {self.s_t: states})

    def predict(self, s_t: np.ndarray) -> int:
        if self.rng.random_sample() < self.ep:
            return self.rng.randint(self.n_actions)
        return int(self.q_values(s_t[np.newaxis]).argmax())

    def begin(self, screen: np.ndarray) -> None:
        """Start an episode, so that no state holds frames of the last one."""
        self.history = History(self.config.history_length)
        self.history.add(screen)
        self.memory.begin(screen)

    def observe(
        self, screen: np.ndarray, reward: float, action: int, terminal: bool
    ) -> Update | None:
        config = self.config
        reward = clip(reward, config)

        self.history.add(screen)
        self.memory.add(screen, reward, action, terminal)

        update = None
        if self.step > config.learn_start:  # steps, not games (erratum 29)
            if self.step % config.train_frequency == 0:
                update = self.q_learning_mini_batch()
            if (self.step + 1) % config.target_q_update_step == 0:
                self.update_target_q_network()
        return update

    def q_learning_mini_batch(self) -> Update:
        s_t, action, reward, s_t_plus_1, terminal = self.memory.sample()
        q_t_plus_1 = self.sess.run(self.target_q, {self.target_s_t: s_t_plus_1})

        if self.config.double_q:
            best = self.q_values(s_t_plus_1).argmax(axis=1)
            max_q_t_plus_1 = q_t_plus_1[np.arange(len(best)), best]
        else:
            max_q_t_plus_1 = q_t_plus_1.max(axis=1)
        # y = r + gamma * max Q_target(s', .), or r alone when s' is terminal
        target_q_t = (1.0 - terminal) * self.config.discount * max_q_t_plus_1 + reward

        feeds = {self.target_q_t: target_q_t, self.action: action, self.s_t: s_t}
        feeds[self.learning_rate_op] = self.learning_rate()
        _, q_t, loss = self.sess.run([self.optim, self.q, self.loss], feeds)
        return Update(float(loss), float(q_t.max(axis=1).mean()))

    def update_target_q_network(self) -> None:
        self.sess.run(self.t_w_assign_op)


def clip(reward: float, config: Settings) -> float:
    return max(config.min_reward, min(config.max_reward, reward))


def huber(delta: tf.Tensor) -> tf.Tensor:
    return tf.where(tf.abs(delta) < 1.0, 0.5 * tf.square(delta), tf.abs(delta) - 0.5)


def build(settings: Settings) -> Agent:
    return Agent(len(task(settings).action_names), settings)


def train(agent: Agent, settings: Settings, start: Tally) -> Events:
    env = old_atari(settings.env_name, V0_STEP_LIMIT)

    for episode in count(start.episodes):
        rgb, info = env.reset(seed=episode_seed(settings.seed, episode))
        for _ in range(agent.rng.randint(settings.random_start + 1)):
            rgb, _, _, _, info = env.step(NOOP)
        screen = nature_screen(rgb, *settings.screen)
        score, first_step, terminal, done = 0.0, agent.step, True, False

        while not done:
            yield Step(env.render, agent.ep)
            if terminal:
                agent.begin(screen)
            action = agent.predict(agent.history.get())
            lives = info["lives"]
            rgb, reward, game_over, out_of_time, info = env.step(action)
            screen = nature_screen(rgb, *settings.screen)

            # To the learner a lost life ends the episode, and costs 1. The game plays on.
            lost_life = info["lives"] < lives
            terminal, done = game_over or lost_life, game_over or out_of_time
            if update := agent.observe(screen, float(reward) - lost_life, action, terminal):
                yield update
            agent.step += 1
            score += float(reward)

        line = f"Episode {episode + 1} scored {score:g} at step {agent.step:,}, ep {agent.ep:.3f}"
        yield Episode(score, agent.step - first_step, line)
        yield SavePoint()


# The listing ends here. The rest lets the `dqn` command score and show the agent.


def task(settings: Settings) -> Task:
    return atari(
        gym.spec(settings.env_name).kwargs["game"],
        V0_FRAME_SKIP,
        published_curves=SOURCE_CURVE if settings.env_name == "Breakout-v0" else {},
        gamma=settings.discount,
        largest_reward=max(-settings.min_reward, settings.max_reward),
        memory_bytes=min(settings.memory_size, settings.budget) * prod(settings.screen),
        learning_signal=lambda points, lost_life: (clip(points - lost_life, settings), lost_life),
    )


def player(settings: Settings, weights: Weights) -> Player:
    agent = build(replace(settings, memory_size=100))
    agent.sess.set_weights(weights)
    return Player(
        task(settings),
        lambda states: agent.q_values(np.moveaxis(states, 1, -1)),
        lambda rgb: nature_screen(rgb, *settings.screen),
        settings.history_length,
    )


if __name__ == "__main__":
    main(__name__)
