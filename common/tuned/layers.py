"""The layers that the tuned networks are made of."""

from common.graph import tf


def dense(x: tf.Tensor, units: int, name: str, scale: float = 1.0) -> tf.Tensor:
    w, b = _parameters(name, [x.shape[-1], units], scale)
    return tf.nn.bias_add(tf.matmul(x, w), b)


def conv(
    x: tf.Tensor, filters: int, size: list[int], name: str, stride: int = 1, padding: str = "SAME"
) -> tf.Tensor:
    w, b = _parameters(name, [*size, x.shape[-1], filters])
    return tf.nn.bias_add(tf.nn.conv2d(x, w, stride, padding), b)


def flatten(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, x.shape[1:].num_elements()])


def layer_norm(x: tf.Tensor) -> tf.Tensor:
    """Layer normalisation (Ba et al. 2016): give each example's units mean 0 and variance 1."""
    centred = x - tf.reduce_mean(x, axis=1, keepdims=True)
    return centred * tf.rsqrt(tf.reduce_mean(tf.square(centred), axis=1, keepdims=True) + 1e-5)


def symlog(x: tf.Tensor) -> tf.Tensor:
    """Keep small numbers as they are, and shrink large ones of either sign (Hafner et al. 2023)."""
    return tf.sign(x) * tf.log1p(tf.abs(x))


def _parameters(name: str, shape: list[int], scale: float = 1.0) -> tuple[tf.Variable, tf.Variable]:
    with tf.variable_scope(name):
        w = tf.get_variable("w", shape, initializer=tf.variance_scaling_initializer(scale))
        return w, tf.get_variable("b", shape[-1:], initializer=tf.zeros_initializer())
