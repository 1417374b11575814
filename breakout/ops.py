"""`conv2d` and `linear`, which the Playing Games article calls but does not print."""

from collections.abc import Callable

from common.graph import tf

Activation = Callable[[tf.Tensor], tf.Tensor]
Layer = tuple[tf.Tensor, tf.Variable, tf.Variable]  # the output, the weights and the biases


def conv2d(
    x: tf.Tensor,
    output_dim: int,
    kernel_size: list[int],
    stride: list[int],
    initializer: Callable[..., tf.Tensor],
    activation_fn: Activation,
    name: str,
) -> Layer:
    with tf.variable_scope(name):
        w = tf.get_variable("w", [*kernel_size, x.shape[-1], output_dim], initializer=initializer)
        b = tf.get_variable("biases", [output_dim], initializer=tf.zeros_initializer())
        return activation_fn(tf.nn.bias_add(tf.nn.conv2d(x, w, stride, "VALID"), b)), w, b


def linear(
    x: tf.Tensor, output_size: int, activation_fn: Activation = tf.identity, name: str = "linear"
) -> Layer:
    with tf.variable_scope(name):
        initializer = tf.random_normal_initializer(stddev=0.02)
        w = tf.get_variable("Matrix", [x.shape[-1], output_size], initializer=initializer)
        b = tf.get_variable("bias", [output_size], initializer=tf.zeros_initializer())
        return activation_fn(tf.nn.bias_add(tf.matmul(x, w), b)), w, b
