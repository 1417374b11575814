"""The tuned DQN's graph: a primary network, a target network, a loss and Adam."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from common.events import Update
from common.graph import Session, new_graph, tf
from common.state import Resumable
from common.tuned.layers import dense
from common.tuned.replay import NStepBatch
from common.tuned.settings import TunedSettings


@dataclass(frozen=True)
class Network:
    """What a problem supplies: the layers from a state to the last hidden one."""

    layers: Callable[[tf.Tensor], tf.Tensor]
    frame_shape: tuple[int, ...]
    frame_dtype: type
    n_actions: int
    augment: Callable[[np.random.RandomState, np.ndarray], np.ndarray] = lambda _, states: states


class Learner(Resumable):
    remembered = ("sess", "learning_counter")

    def __init__(self, network: Network, settings: TunedSettings) -> None:
        self.network, self.settings = network, settings
        self.learning_counter = 0
        with new_graph(settings.device, np.random.RandomState(settings.seed)) as device:
            self.build_networks()
            self.sess = Session(device, "primary_network")
            self.sess.run(tf.global_variables_initializer())
        self.sess.run(self.replacing_target_parameters)

    def build_networks(self) -> None:
        shape = [None, self.settings.frames, *self.network.frame_shape]
        self.s = tf.placeholder(self.network.frame_dtype, shape, "s")
        self.later_s = tf.placeholder(self.network.frame_dtype, shape, "later_s")
        self.actions = tf.placeholder(tf.int64, [None], "actions")
        self.returns = tf.placeholder(tf.float32, [None], "returns")
        self.discounts = tf.placeholder(tf.float32, [None], "discounts")
        self.importance = tf.placeholder(tf.float32, [None], "importance")
        self.learning_rate = tf.placeholder(tf.float32, [], "learning_rate")

        with tf.variable_scope("primary_network"):
            self.hidden = self.network.layers(self.s)
            self.qeval = self.q_head(self.hidden)
        with tf.variable_scope("target_network"):
            self.qt = self.q_head(self.network.layers(self.later_s))
        primary, target = map(tf.global_variables, ["primary_network", "target_network"])
        self.replacing_target_parameters = tf.group(*map(tf.assign, target, primary, strict=True))

        with tf.variable_scope("loss"):
            chosen = tf.one_hot(self.actions, self.network.n_actions)
            q_acted = tf.reduce_sum(self.qeval * chosen, axis=1)
            q_best = tf.reduce_max(self.qeval, axis=1)

            # V(s) = (1 - c) max Q_target(s, .) + c mean Q_target(s, .), where c is the caution
            best, mean = tf.reduce_max(self.qt, axis=1), tf.reduce_mean(self.qt, axis=1)
            later_value = best + self.settings.caution * (mean - best)
            # y = r_1 + ... + gamma^(n-1) r_n + gamma^n V(s_n)
            qtarget = self.returns + self.discounts * later_value
            # y <- y - alpha (max Q(s, .) - Q(s, a)), which leaves the best action's value as it is
            qtarget -= self.settings.action_gap * (q_best - q_acted)

            self.errors = tf.stop_gradient(qtarget) - q_acted
            self.loss = tf.reduce_mean(self.importance * tf.square(self.errors))
            self.mean_q = tf.reduce_mean(q_best)

        with tf.variable_scope("optimiser"):
            adam = tf.train.AdamOptimizer(self.learning_rate, epsilon=1e-5)
            self.train = adam.minimize(self.loss, var_list=primary)

    def q_head(self, hidden: tf.Tensor) -> tf.Tensor:
        # The last weights start small, so that the first targets are not mostly noise.
        q = dense(hidden, self.network.n_actions, "q", scale=0.01)
        if not self.settings.dueling:
            return q
        advantage = q - tf.reduce_mean(q, axis=1, keepdims=True)
        return dense(hidden, 1, "value", scale=0.01) + advantage

    def q_values(self, states: np.ndarray) -> np.ndarray:
        return self.sess.run(self.qeval, {self.s: states})

    def features(self, states: np.ndarray) -> np.ndarray:
        return self.sess.run(self.hidden, {self.s: states})

    def fit(self, batch: NStepBatch, learning_rate: float) -> tuple[Update, np.ndarray]:
        """Take one step of Adam. Also returns how wrong the network was about each experience."""
        feeds = {
            self.s: batch.s,
            self.actions: batch.actions,
            self.returns: batch.returns,
            self.discounts: batch.discounts,
            self.later_s: batch.later_s,
            self.importance: batch.importance,
            self.learning_rate: learning_rate,
        }
        fetches = [self.train, self.loss, self.mean_q, self.errors]
        _, loss, mean_q, errors = self.sess.run(fetches, feeds)

        self.learning_counter += 1
        due = self.learning_counter % self.settings.parameter_changing_pointer == 0
        if due or not self.settings.target_network:  # a copy that is never behind is no copy
            self.sess.run(self.replacing_target_parameters)
        return Update(float(loss), float(mean_q)), errors
