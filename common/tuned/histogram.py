"""The histogram loss, HL-Gauss (Imani and White 2018; Farebrother et al. 2024).

A network learns to classify more easily than to hit a number that keeps moving. So each Q value
becomes a histogram over fixed bins, and the loss becomes a cross-entropy. The target is the same.
"""

import numpy as np

from common.graph import tf
from common.tuned.layers import dense, symlog
from common.tuned.learner import Learner

# The bins are evenly spaced in symlog(Q), so they are narrow near zero.
BINS, WIDTH = 41, 0.2
CENTRES = WIDTH * (np.arange(BINS, dtype=np.float32) - BINS // 2)
BLUR = 0.75 * WIDTH  # the standard deviation of a target's bell curve


def value_of(histogram: tf.Tensor) -> tf.Tensor:
    """The Q value at a histogram's mean."""
    mean = tf.reduce_sum(histogram * CENTRES, axis=-1)
    return tf.sign(mean) * tf.expm1(tf.abs(mean))  # undoes symlog


def histogram_of(values: tf.Tensor) -> tf.Tensor:
    """For each value, how much of a bell curve around it falls in each bin."""
    peaks = tf.clip_by_value(symlog(values), CENTRES[0], CENTRES[-1])
    distances = CENTRES - peaks[:, None]
    left, right = (tf.erf((distances + side * WIDTH / 2) / (BLUR * 2**0.5)) for side in (-1, 1))
    return (right - left) / tf.reduce_sum(right - left, axis=1, keepdims=True)


class HistogramLearner(Learner):
    def q_head(self, hidden: tf.Tensor) -> tf.Tensor:
        n_actions = self.network.n_actions
        logits = tf.reshape(dense(hidden, n_actions * BINS, "q", scale=0.01), [-1, n_actions, BINS])
        if self.settings.dueling:  # bin by bin, as in Rainbow (Hessel et al. 2018)
            advantage = logits - tf.reduce_mean(logits, axis=1, keepdims=True)
            logits = dense(hidden, BINS, "value", scale=0.01)[:, None] + advantage
        if hidden is self.hidden:
            self.logits = logits  # those of Q(s, .), which the loss needs
        return value_of(tf.nn.softmax(logits))

    def losses(self, qtarget: tf.Tensor) -> tf.Tensor:
        logits = tf.gather(self.logits, self.actions, batch_dims=1)  # of each action taken
        return -tf.reduce_sum(histogram_of(qtarget) * tf.nn.log_softmax(logits), axis=1)
