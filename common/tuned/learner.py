"""The tuned DQN's graph: a primary network, a target network, a loss and an optimiser."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from common.envs.task import Task
from common.events import Update
from common.graph import Session, new_graph, tf
from common.program.main import Weights
from common.program.player import Mark, Player, unmarked
from common.program.state import Resumable
from common.tuned.layers import dense
from common.tuned.muon import muon_step
from common.tuned.replay import NStepBatch
from common.tuned.settings import TunedSettings
from common.tuned.targets import Experiences, pick, relative, td_loss, td_target


class Learner(Resumable):
    remembered = ("sess", "learning_counter")

    def __init__(self, network: Network, settings: TunedSettings) -> None:
        self.network, self.settings = network, settings
        self.learning_counter = 0
        with new_graph(settings.device, np.random.RandomState(settings.seed)) as device:
            self.build_placeholders()
            self.build_networks()
            self.build_optimiser()
            self.sess = Session(device, "primary_network")
            self.sess.run(tf.global_variables_initializer())
        self.sess.run(self.replacing_target_parameters)

    def build_placeholders(self) -> None:
        shape = [None, self.settings.frames, *self.network.frame_shape]
        self.s = tf.placeholder(self.network.frame_dtype, shape, "s")
        self.later_s = tf.placeholder(self.network.frame_dtype, shape, "later_s")
        self.actions = tf.placeholder(tf.int64, [None], "actions")
        self.returns = tf.placeholder(tf.float32, [None], "returns")
        self.discounts = tf.placeholder(tf.float32, [None], "discounts")
        self.importance = tf.placeholder(tf.float32, [None], "importance")
        self.learning_rate = tf.placeholder(tf.float32, [], "learning_rate")

    def build_networks(self) -> None:
        with tf.variable_scope("primary_network"):
            self.hidden = self.network.layers(self.s)
            self.qeval = self.q_head(self.hidden)
        with tf.variable_scope("target_network"):
            self.qt = self.q_head(self.network.layers(self.later_s))
        with tf.variable_scope("primary_network", reuse=True):  # runs only if the target uses it
            self.later_q = self.q_head(self.network.layers(self.later_s))
        primary, target = map(tf.global_variables, ["primary_network", "target_network"])
        self.replacing_target_parameters = tf.group(*map(tf.assign, target, primary, strict=True))

    def build_optimiser(self) -> None:
        batch = Experiences(
            self.actions, self.returns, self.discounts, self.qeval, self.later_q, self.qt
        )
        with tf.variable_scope("loss"):
            qtarget = tf.stop_gradient(self.network.target(self.settings, batch))
            self.td_errors = qtarget - pick(self.qeval, self.actions)
            if power := self.settings.relative_errors:
                self.td_errors = relative(self.td_errors, self.qeval, power)
            self.loss = tf.reduce_mean(self.importance * self.losses(qtarget))
            self.mean_q = tf.reduce_mean(tf.reduce_max(self.qeval, axis=1))

        with tf.variable_scope("optimiser"):
            self.train = self.descend(self.loss, tf.global_variables("primary_network"))

    def losses(self, qtarget: tf.Tensor) -> tf.Tensor:
        return self.network.loss(self.settings, self.td_errors)

    def descend(self, loss: tf.Tensor, weights: list[tf.Variable]) -> tf.Operation:
        adam = tf.train.AdamOptimizer(self.learning_rate, epsilon=1e-5)
        if not self.settings.muon:
            return adam.minimize(loss, var_list=weights)
        # Muon is for the hidden layers' matrices. Adam keeps the biases and the last layer.
        gradients = tf.tuple(tf.gradients(loss, weights))  # all are known before any weight moves
        by_muon, by_adam = [], []
        for gradient, w in zip(gradients, weights, strict=True):
            if len(w.shape) > 1 and w.op.name.split("/")[1] not in ("q", "value"):
                by_muon.append(muon_step(gradient, w, self.learning_rate))
            else:
                by_adam.append((gradient, w))
        return tf.group(by_muon, adam.apply_gradients(by_adam))

    def q_head(self, hidden: tf.Tensor) -> tf.Tensor:
        # The last weights start small, so that the first targets are not mostly noise.
        q = dense(hidden, self.network.n_actions, "q", scale=0.01)
        if not self.settings.dueling:
            return q
        # Q(s, a) = V(s) + A(s, a) - mean A(s, .) (Wang et al. 2016)
        advantage = q - tf.reduce_mean(q, axis=1, keepdims=True)
        return dense(hidden, 1, "value", scale=0.01) + advantage

    def q_values(self, states: np.ndarray) -> np.ndarray:
        return self.sess.run(self.qeval, {self.s: states})

    def features(self, states: np.ndarray) -> np.ndarray:
        return self.sess.run(self.hidden, {self.s: states})

    def fit(self, batch: NStepBatch, learning_rate: float) -> tuple[Update, np.ndarray]:
        """Take one step of the optimiser. Also returns each experience's TD error."""
        feeds = {
            self.s: batch.s,
            self.actions: batch.actions,
            self.returns: batch.returns,
            self.discounts: batch.discounts,
            self.later_s: batch.later_s,
            self.importance: batch.importance,
            self.learning_rate: learning_rate,
        }
        fetches = [self.train, self.loss, self.mean_q, self.td_errors]
        _, loss, mean_q, td_errors = self.sess.run(fetches, feeds)

        self.learning_counter += 1
        due = self.learning_counter % self.settings.parameter_changing_pointer == 0
        if due or not self.settings.target_network:  # a copy that is never behind is no copy
            self.sess.run(self.replacing_target_parameters)
        return Update(float(loss), float(mean_q)), td_errors


@dataclass(frozen=True)
class Network:
    """What a program supplies. `layers` lead from a state to the last hidden layer."""

    layers: Callable[[tf.Tensor], tf.Tensor]
    frame_shape: tuple[int, ...]
    frame_dtype: type
    n_actions: int
    preprocess: Callable[[Any], np.ndarray] = np.array  # from an observation to a frame
    augment: Callable[[np.random.RandomState, np.ndarray], np.ndarray] = lambda _, states: states
    target: Callable[[Any, Experiences], tf.Tensor] = td_target
    loss: Callable[[Any, tf.Tensor], tf.Tensor] = td_loss
    mark: Mark = unmarked
    learner: type[Learner] = Learner


def trained(network: Network, settings: TunedSettings, weights: Weights, task: Task) -> Player:
    learner = network.learner(network, settings)
    learner.sess.set_weights(weights)
    return Player(
        task, learner.q_values, network.preprocess, settings.frames, learner.features, network.mark
    )
