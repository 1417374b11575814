"""The clocks that the benchmarks use."""

import re
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from subprocess import DEVNULL
from typing import Any

import numpy as np
import psutil

from common.envs.atari import Atari

Row = dict[str, Any]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def emulator_seconds(frames: int) -> float:
    """The time for one core to emulate Breakout's frames, and do nothing else."""
    console = Atari("breakout", np.random.RandomState(0))
    ale, buttons = console.ale, console.buttons

    def emulate() -> None:
        for frame in range(frames):
            ale.act(buttons[frame // 12 % len(buttons)])
            if ale.game_over():
                ale.reset_game()

    return seconds_of(emulate)


@cache
def reference_minute() -> float:
    """Seconds for 600,000 frames, from seven samples of 6,000."""
    return round(100 * statistics.median(emulator_seconds(6_000) for _ in range(7)), 1)


def timed(command: str, *paths: object, cores: list[int] | None = None) -> Row:
    """Time a whole `dqn` or `python` command, and sample the memory of all its processes."""
    arguments = re.sub("^dqn ", "python -m common.lab ", command).split()[1:]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments, *map(str, paths)], stdout=DEVNULL)
    if cores:
        process.cpu_affinity(cores)
    while process.poll() is None:
        with suppress(psutil.TimeoutExpired, psutil.NoSuchProcess):
            # For a moment, a new child shows all of its parent's memory as its own.
            children = process.children(recursive=True)
            family = [process, *(c for c in children if c.create_time() < time.time() - 2)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(timeout=0.25)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{command} failed")
    return {"command": command, "seconds": round(seconds, 1), "peak_gb": round(peak / 1e9, 2)}
