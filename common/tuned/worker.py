"""Games in a process of their own. The emulator holds Python's lock, so a thread would not help.

The worker is a fresh interpreter on every platform. It imports neither TensorFlow nor the user's
script, and it ends when its input closes, which the system sees to however the parent dies.
"""

import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from common.errors import UserError
from common.state import State
from common.tuned.games import Games, Outcome


class InWorker(Games):
    def __init__(self, make_games: Callable[[], Games]) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        self.requests, self.replies = process.stdin, process.stdout
        self.stop = weakref.finalize(self, kill, process)
        self._request(make_games)

    def _request(self, request: Any) -> None:
        with suppress(OSError):  # a dead worker is reported when its reply is due
            pickle.dump(request, self.requests)
            self.requests.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self.replies)
        except EOFError, pickle.UnpicklingError:
            raise UserError("the emulator's process has died; resume the run") from None

    def _call(self, method: str, *arguments: Any) -> Any:
        self._request((method, arguments))
        return self.receive()

    def send(self, actions: np.ndarray) -> None:
        self._request(("step", (actions,)))

    def step(self, actions: np.ndarray) -> Outcome:
        return self._call("step", actions)

    def render(self) -> np.ndarray:
        return self._call("render")

    def get_state(self) -> State:
        return self._call("get_state")

    def set_state(self, state: State) -> None:
        self._call("set_state", state)

    def close(self) -> None:
        self.stop()


def kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:  # leaving the block closes the pipes, and waits
        process.kill()


def serve() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # the parent still needs us, to save the games
        signal.signal(stop, signal.SIG_IGN)
    requests, replies = sys.stdin.buffer, os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not enter the replies
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), open(replies, "wb") as out:
        games = pickle.load(requests)()
        while True:
            method, arguments = pickle.load(requests)
            pickle.dump(getattr(games, method)(*arguments), out)
            out.flush()


if __name__ == "__main__":
    serve()
