"""The Q table, in the form that the lab saves and loads."""

import numpy as np

from common.program.errors import UsageError
from common.program.state import Resumable


class Table(Resumable):
    remembered = ("q_table", "rng")
    device = "cpu:0"

    def __init__(self, shape: tuple[int, ...], seed: int, device: str) -> None:
        if device.startswith("gpu"):
            raise UsageError(f"--device {device}: a table has no use for a GPU; use --device cpu")
        self.q_table = np.zeros(shape)
        self.rng = np.random.RandomState(seed)
        self.model = self

    def get_weights(self) -> dict[str, np.ndarray]:
        return {"q_table": self.q_table}

    def serialized_graph(self) -> bytes:
        return b""
