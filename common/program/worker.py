"""An object that lives in a process of its own, to use another core.

The worker is a fresh interpreter on every platform. It never imports the user's script, and it
ends when its input closes, which the system sees to however the parent dies.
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

from common.program.errors import UserError


class Worker:
    def __init__(self, make: Callable[[], object], name: str, outlives_ctrl_c: bool) -> None:
        self.name = name
        self.process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *["--outlive-ctrl-c"] * outlives_ctrl_c],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=outlives_ctrl_c,
        )
        assert process.stdin and process.stdout
        self.requests, self.replies = process.stdin, process.stdout
        self.close = weakref.finalize(self, kill, process)
        self._write(make)

    def _write(self, request: object) -> None:
        with suppress(OSError):  # a dead worker is reported when its reply is due
            pickle.dump(request, self.requests)
            self.requests.flush()

    def request(self, method: str, *arguments: object) -> None:
        self._write((method, arguments))

    def receive(self) -> Any:
        try:
            return pickle.load(self.replies)
        except EOFError, pickle.UnpicklingError:
            code = self.process.wait()
            raise UserError(f"{self.name} has died (exit code {code}); resume the run") from None

    def call(self, method: str, *arguments: object) -> Any:
        self.request(method, *arguments)
        return self.receive()


def kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:  # leaving the block closes the pipes, and waits
        process.kill()


def serve() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM) if sys.argv[1:] else ():
        signal.signal(stop, signal.SIG_IGN)
    requests, replies = sys.stdin.buffer, os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not enter the replies
    ends = EOFError, BrokenPipeError, pickle.UnpicklingError, KeyboardInterrupt
    with suppress(*ends), open(replies, "wb") as out:
        served = pickle.load(requests)()
        while True:
            method, arguments = pickle.load(requests)
            pickle.dump(getattr(served, method)(*arguments), out)
            out.flush()


if __name__ == "__main__":
    serve()
