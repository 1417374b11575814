"""The TD target and the loss. To try a new kind of DQN, this is usually all that must change."""

from typing import NamedTuple

from common.graph import tf
from common.tuned.settings import TunedSettings


class Experiences(NamedTuple):
    """A batch, as tensors. `later_s` is the state up to n steps after `s`."""

    actions: tf.Tensor
    returns: tf.Tensor  # r_1 + gamma r_2 + ... + gamma^(n-1) r_n
    discounts: tf.Tensor  # gamma^n, or 0 if the episode ended on the way
    q: tf.Tensor  # Q(s, .)
    later_q: tf.Tensor  # Q(later_s, .)
    later_q_target: tf.Tensor  # Q_target(later_s, .)


def pick(q: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
    """From each row of Q values, that of the row's action."""
    return tf.reduce_sum(q * tf.one_hot(actions, q.shape[1]), axis=1)


def td_target(settings: TunedSettings, batch: Experiences) -> tf.Tensor:
    # Q-learning (Watkins 1989): V(s') = max Q_target(s', .)
    value = tf.reduce_max(batch.later_q_target, axis=1)
    if settings.double_q:
        # Double DQN (van Hasselt et al. 2016): V(s') = Q_target(s', argmax Q(s', .))
        value = pick(batch.later_q_target, tf.argmax(batch.later_q, axis=1))

    # Expected SARSA, for a policy that acts at random with chance c (van Seijen et al. 2009):
    # V(s') <- (1 - c) V(s') + c mean Q_target(s', .)
    value += settings.caution * (tf.reduce_mean(batch.later_q_target, axis=1) - value)

    # The n-step target: y = r_1 + ... + gamma^(n-1) r_n + gamma^n V(s')
    y = batch.returns + batch.discounts * value

    # Advantage learning (Bellemare et al. 2016): y <- y - alpha (max Q(s, .) - Q(s, a))
    return y - settings.action_gap * (tf.reduce_max(batch.q, axis=1) - pick(batch.q, batch.actions))


def relative(td_errors: tf.Tensor, q: tf.Tensor, power: float) -> tf.Tensor:
    """Each TD error beside its state's value: error / (V(s) + 0.5)^power."""
    value = tf.stop_gradient(tf.nn.relu(tf.reduce_max(q, axis=1)))
    return td_errors / (value + 0.5) ** power


def td_loss(settings: TunedSettings, td_errors: tf.Tensor) -> tf.Tensor:
    """Each experience's loss, from its TD error y - Q(s, a)."""
    if settings.huber:
        # The square up to an error of 1, and from there a straight line (Huber 1964).
        size = tf.abs(td_errors)
        return tf.where(size < 1, 0.5 * tf.square(td_errors), size - 0.5)
    return tf.square(td_errors)
