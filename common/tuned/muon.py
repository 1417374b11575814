"""The Muon optimiser (Jordan et al. 2024).

A layer's gradient is a matrix, and a few of its directions are far stronger than the rest. Muon
takes a step of the same size in every direction, so a faint thing such as the ball is learned as
soon as a bold one.
"""

from common.graph import tf

MOMENTUM = 0.9
WEIGHT_DECAY = 0.03
NEGLIGIBLE = 1e-30
ADAM_SIZE = 0.2  # the usual size of Adam's step for one weight, in learning rates (Liu et al. 2025)


def orthogonalised(matrix: tf.Tensor) -> tf.Tensor:
    """The matrix with each singular value moved near to 1, by five Newton-Schulz steps."""
    rows, columns = matrix.shape
    if rows < columns:  # the same result, for less work
        return tf.transpose(orthogonalised(tf.transpose(matrix)))
    x = matrix * tf.rsqrt(tf.reduce_sum(tf.square(matrix)) + 1e-20)
    for _ in range(5):
        gram = tf.matmul(x, x, transpose_a=True)
        x = 3.4445 * x + x @ (-4.775 * gram + 2.0315 * gram @ gram)
    return x


def muon_step(gradient: tf.Tensor, weights: tf.Variable, learning_rate: tf.Tensor) -> tf.Tensor:
    """Update one layer's weights. A convolution is a matrix with a column for each filter."""
    gradient = tf.reshape(gradient, [-1, weights.shape[-1]])
    average = tf.Variable(tf.zeros(gradient.shape), trainable=False, name=weights.op.name)
    # A dead unit's average would fade into subnormal floats, which many CPUs multiply slowly.
    remembered = average * tf.cast(tf.abs(average) > NEGLIGIBLE, tf.float32)
    updated = average.assign(MOMENTUM * remembered + (1 - MOMENTUM) * gradient)
    ahead = MOMENTUM * updated + (1 - MOMENTUM) * gradient  # Nesterov momentum
    step = orthogonalised(ahead) * ADAM_SIZE * max(gradient.shape) ** 0.5
    step = tf.reshape(step, weights.shape) + WEIGHT_DECAY * weights
    return weights.assign_sub(learning_rate * step)
