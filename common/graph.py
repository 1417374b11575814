"""A TensorFlow 1 graph on a chosen device, and a session that is quick, repeatable and saveable."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from common.program.errors import UsageError
from common.program.machine import cores, vector_instructions
from common.program.quiet import config_pb2, tf, uses_onednn, without_chatter
from common.program.state import Resumable, State

__all__ = ["CORES", "Session", "choose_device", "new_graph", "tf"]

# Results depend on the number of threads. Without this, a process's first session fixes it for all.
os.environ["TF_OVERRIDE_GLOBAL_THREADPOOL"] = "1"

CORES = min(cores(), 8)
# For a batch of one, TensorFlow hands oneDNN its filters in an order that only the AVX-512 kernels
# can read. Other CPUs get the reference kernel, which takes 100 times as long as a batch of two.
LONE_STATE_IS_SLOW = uses_onednn() and "X86_V4" not in vector_instructions()


def choose_device(wanted: str) -> str:
    """From auto, cpu, gpu or gpu:N to a device that exists, such as cpu:0."""
    kind, _, number = wanted.partition(":")
    index = int(number or 0)
    if kind == "cpu":
        return f"cpu:{index}"
    with without_chatter():
        gpus = len(tf.config.list_physical_devices("GPU"))
    if index < gpus:
        return f"gpu:{index}"
    if kind == "auto":
        return "cpu:0"
    raise UsageError(f"--device {wanted}: TensorFlow finds {gpus} GPUs here; use --device auto")


@contextmanager
def new_graph(device: str, rng: np.random.RandomState) -> Iterator[str]:
    """Inside this block, ops go into a graph of their own. Gives the device that they are on.

    The initial weights follow from the state of `rng`, but take no numbers from it: the listings
    draw none, and their later draws must stay the same.
    """
    seed = int(np.asarray(list(rng.get_state())[1])[-1])
    device = choose_device(device)
    with tf.Graph().as_default(), tf.device(f"/{device}"):
        tf.set_random_seed(seed)
        yield device


def session_config(device: str, threads: int) -> tf.ConfigProto:
    kind, _, index = device.partition(":")
    config = tf.ConfigProto(
        intra_op_parallelism_threads=max(threads, 1),
        inter_op_parallelism_threads=min(threads, 2) or -1,
        use_per_session_threads=threads > 0,
    )
    if kind == "cpu":
        config.device_count.update({"CPU": int(index) + 1, "GPU": 0})
    else:
        config.allow_soft_placement = config.gpu_options.allow_growth = True
    return config


class Session(tf.Session, Resumable):
    """A session on the graph being built. Its weights are the trainable variables of `scope`.

    With no `threads`, ops run in the caller's thread: the quickest way for a small network.
    """

    def __init__(self, device: str, scope: str, threads: int = 0) -> None:
        with without_chatter():
            super().__init__(config=session_config(device, threads))
        self.device = device
        self.variables = {variable.op.name: variable for variable in tf.global_variables()}
        self.weights = {variable.op.name: variable for variable in tf.trainable_variables(scope)}
        self.prepared: dict[tuple[int, ...], Callable[..., list[Any]]] = {}

    def run(self, fetches: Any, feed_dict: Any = None, *args: Any, **kwargs: Any) -> Any:
        """`tf.Session.run`, which spends longer on its arguments than a small network on its sums.

        So a call with plain tensors and ops is prepared once, and later ones go straight through.
        """
        if feed_dict and not args and not kwargs:
            several = isinstance(fetches, list)
            wanted = fetches if several else [fetches]
            key = (*map(id, wanted), 0, *map(id, feed_dict))
            if key not in self.prepared and _are_nodes(*wanted, *feed_dict):
                self.prepared[key] = self._prepare(list(wanted), list(feed_dict))
            if call := self.prepared.get(key):
                results = call(*feed_dict.values())
                return results if several else results[0]
        return super().run(fetches, feed_dict, *args, **kwargs)

    def _prepare(self, wanted: list[Any], feeds: list[tf.Tensor]) -> Callable[..., list[Any]]:
        is_tensor = [isinstance(node, tf.Tensor) for node in wanted]
        dtypes = [feed.dtype.as_numpy_dtype for feed in feeds]
        options = config_pb2.CallableOptions(feed=[feed.name for feed in feeds])
        for node, fetched in zip(wanted, is_tensor, strict=True):
            (options.fetch if fetched else options.target).append(node.name)
        compiled = self._make_callable_from_options(options)

        @lru_cache
        def check(*shapes: tuple[int, ...]) -> None:
            for feed, shape in zip(feeds, shapes, strict=True):
                if not feed.shape.is_compatible_with(shape):
                    wrong = f"Cannot feed value of shape {shape} for Tensor {feed.name}"
                    raise ValueError(f"{wrong}, which has shape {feed.shape}")

        def call(*values: Any) -> list[Any]:
            arrays = list(map(np.asarray, values, dtypes, strict=True))
            check(*[array.shape for array in arrays])
            results = iter(compiled(*arrays))
            return [next(results)[()] if fetched else None for fetched in is_tensor]

        def call_with_twin(states: Any) -> list[Any]:
            if len(states) != 1:
                return call(states)
            return [rows[:1] for rows in call(np.repeat(states, 2, axis=0))]

        return call_with_twin if LONE_STATE_IS_SLOW and _sees_pictures(feeds, wanted) else call

    def get_state(self) -> State:
        return self.run(self.variables)

    def set_state(self, state: State) -> None:
        self._load(self.variables, state)

    def get_weights(self) -> dict[str, np.ndarray]:
        return self.run(self.weights)

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        self._load(self.weights, weights)

    def _load(self, variables: dict[str, tf.Variable], values: Mapping[str, np.ndarray]) -> None:
        # A variable's initializer assigns whatever is fed in place of its initial value.
        feeds = {v.initializer.inputs[1]: values[name] for name, v in variables.items()}
        super().run([variable.initializer for variable in variables.values()], feeds)

    def serialized_graph(self) -> bytes:
        return self.graph.as_graph_def().SerializeToString()


def _are_nodes(*things: Any) -> bool:
    return all(isinstance(thing, (tf.Tensor, tf.Operation)) for thing in things)


def _sees_pictures(feeds: list[tf.Tensor], wanted: list[Any]) -> bool:
    """Whether a call takes just a batch of stacked frames, and gives a row for each."""
    return [feed.shape.rank for feed in feeds] == [4] and all(
        isinstance(node, tf.Tensor) and node.shape.rank and node.shape[0] is None
        for node in [*feeds, *wanted]
    )
