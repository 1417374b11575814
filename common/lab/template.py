"""My own DQN. Change the network, the target or the loss, then: dqn train my_dqn.py"""

from pydantic.dataclasses import dataclass

from common.graph import tf
from common.tuned import any_env
from common.tuned.layers import dense, layer_norm
from common.tuned.targets import Experiences, pick

ENV = "CartPole-v1"  # any Gymnasium id, or a function that makes your own environment


@dataclass(frozen=True)
class Settings(any_env.Settings):
    """Each field becomes a flag, such as --hidden 256. `--help` lists the inherited ones too."""

    hidden: int = 128
    """Units in the first hidden layer."""


def layers(settings: Settings, x: tf.Tensor) -> tf.Tensor:
    """From a batch of standardised observations to the last hidden layer. Q is built on that."""
    x = tf.nn.relu(layer_norm(dense(x, settings.hidden, "layer1")))
    return tf.nn.relu(dense(x, 128, "layer2"))


def target(settings: Settings, batch: Experiences) -> tf.Tensor:
    """What Q(s, a) should have been. s' is the state up to n steps later."""
    # V(s') = Q_target(s', a'), where a' is the best action. In Double DQN (van Hasselt et al.
    # 2016) the learning network chooses it.
    chooser = batch.later_q if settings.double_q else batch.later_q_target
    value = pick(batch.later_q_target, tf.argmax(chooser, axis=1))
    # Expected SARSA (van Seijen et al. 2009): allow for random actions. It is off by default.
    value += settings.caution * (tf.reduce_mean(batch.later_q_target, axis=1) - value)

    # y = r_1 + gamma r_2 + ... + gamma^n V(s')
    y = batch.returns + batch.discounts * value

    # Advantage learning (Bellemare et al. 2016): widen the gap to the best action.
    gap = tf.reduce_max(batch.q, axis=1) - pick(batch.q, batch.actions)
    return y - settings.action_gap * gap


def loss(settings: Settings, td_errors: tf.Tensor) -> tf.Tensor:
    """Each experience's loss, from its TD error y - Q(s, a)."""
    if settings.huber:
        size = tf.abs(td_errors)
        return tf.where(size < 1, 0.5 * tf.square(td_errors), size - 0.5)
    return tf.square(td_errors)


program = any_env.AnyEnvironment(ENV, Settings, layers, target, loss)
