"""Runs one answer in a process of its own, so that whatever it does costs only its own mark.

This guards against accidents. It is no defence against a student who means harm.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import psutil

from course.variations import results

# Time on the CPU is what counts, so that a busy computer costs no mark.
CPU_SECONDS, CLOCK_SECONDS, MOST_BYTES = 5, 30, 1e9
# A fork server imports once for all the answers. Windows has none, and starts each afresh.
processes: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")


def needs_tensorflow(name: str, code: str) -> bool:
    return name == "copy_op" or "tensorflow" in code or "common.graph" in code


def _run(name: str, code: str, seed: int, folder: str, pipe: Connection) -> None:
    os.chdir(folder)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    sys.modules["solutions"] = sys.modules["solutions.answers"] = None  # type: ignore[assignment]
    names: dict[str, Any] = {"np": np, "__name__": "answer"}
    if needs_tensorflow(name, code):
        from common.graph import tf

        names["tf"] = tf
    pipe.send_bytes(b"ready")
    exec(code, names)
    given = [np.asarray(result, float).tolist() for result in results(name, names[name], seed)]
    pipe.send_bytes(json.dumps(given).encode())


def run_answer(name: str, code: str, seed: int) -> list[Any] | str:
    """What the answer gives on this seed's inputs, or why it was stopped."""
    ours, theirs = processes.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ours:
        process = processes.Process(target=_run, args=(name, code, seed, folder, theirs))
        with theirs:
            process.start()
        try:
            ours.recv_bytes()  # the clock starts after our own imports
            watched, deadline = psutil.Process(process.pid), time.monotonic() + CLOCK_SECONDS
            allowed = CPU_SECONDS * (3 if needs_tensorflow(name, code) else 1)
            allowed += sum(watched.cpu_times()[:2])
            most = watched.memory_info().rss + MOST_BYTES
            while not ours.poll(0.02):
                if sum(watched.cpu_times()[:2]) > allowed or time.monotonic() > deadline:
                    return "too slow"
                if watched.memory_info().rss > most:
                    return "too much memory"
        except EOFError, OSError, psutil.Error:  # it has ended, with or without an answer
            pass
        else:
            return _reply(ours)
        finally:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            process.join()
        return _reply(ours)


def _reply(pipe: Connection) -> list[Any]:
    try:
        return json.loads(pipe.recv_bytes())
    except EOFError, OSError:
        return []
