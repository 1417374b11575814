"""Times us beside Stable-Baselines3 and the bare emulator. Run it on an idle machine.

Each job prints its rows, and keeps them in benchmarks/results. docs/benchmarks.md has the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from common.atari import Atari
from common.lab.evaluation import evaluate
from common.lab.folder import RunFolder
from common.lab.log import RECENT

HERE = Path(__file__).parent
Row = dict[str, Any]


@cache
def reference_minute() -> float:
    """Seconds for one core to emulate 600,000 Breakout frames, from seven samples of 6,000."""
    console = Atari("breakout", np.random.RandomState(0))
    ale, buttons = console.ale, console.buttons

    def sample() -> float:
        start = time.perf_counter()
        for frame in range(6_000):
            ale.act(buttons[frame // 12 % len(buttons)])
            if ale.game_over():
                ale.reset_game()
        return time.perf_counter() - start

    return round(100 * statistics.median(sample() for _ in range(7)), 1)


def train(name: str, command: str, seed: int) -> Row:
    """Run `dqn train`, timing the whole command and sampling the memory of all its processes."""
    folder = RunFolder(tempfile.mkdtemp(dir=options.runs, prefix=f"{name}-{seed}-"))
    arguments = ["train", *command.split(), "--seed", str(seed), "--out", str(folder)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "common.lab", *arguments], stdout=sys.stderr)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
            process.wait(timeout=0.25)
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            pass
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"dqn train {command} failed")
    log = folder.read_episodes()
    marks = np.unique(np.linspace(0, len(log) - 1, 60).astype(int))
    recent = [round(log["score"][max(0, i + 1 - RECENT) : i + 1].mean(), 1) for i in marks]
    return {
        "command": f"dqn train {command}",
        "seed": seed,
        "seconds": round(seconds, 1),
        "reference_minutes": round(seconds / reference_minute(), 2),
        "training_seconds": log["seconds"][-1],
        "steps": log["total_steps"][-1],
        "peak_gb": round(peak / 1e9, 2),
        "curve": list(zip(log["seconds"][marks], recent, strict=True)),
        "folder": folder.path,
    }


def trained_and_scored(
    name: str, command: str, seeds: list[int], *protocols: str | None
) -> list[Row]:
    rows = [train(name, command, seed) for seed in seeds]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:  # after all the timing
        scored = [
            pool.map(partial(evaluate, protocol=p), [r["folder"] for r in rows]) for p in protocols
        ]
        for results in scored:
            for row, result in zip(rows, results, strict=True):
                row[result["protocol"]] = round(result["mean"], 2)
    return rows


def peer(job: str, seconds: float = 5400) -> Row:
    command = [options.peers, HERE / "sb3.py", job, "--seconds", str(seconds)]
    lines = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    curve = [(line["seconds"], line["score"]) for line in lines]
    return {"command": f"sb3.py {job}", "seed": 0, **lines[-1], "curve": curve}


def breakout() -> Iterator[Row]:
    yield from trained_and_scored("breakout", "breakout.tuned", [1, 2, 3, 4, 5], "nature", "sticky")


def pong() -> Iterator[Row]:
    yield from trained_and_scored(
        "pong", "breakout.tuned --game pong --steps 350000", [1], "nature"
    )


def mountain_car() -> Iterator[Row]:
    yield from trained_and_scored("mountain_car", "mountain_car.tuned", list(range(1, 11)), None)
    yield peer("mountain_car")


def throughput() -> Iterator[Row]:
    learning = "--learn-start 100 --ep-start 0.1 --memory-size 100000 --steps 8000"
    ours, theirs = (
        train("throughput", f"breakout.nature_dqn {learning}", 0),
        peer("dqn_throughput", 30),
    )
    yield ours | {"steps_a_second": round(ours["steps"] / ours["training_seconds"])}
    yield theirs | {"steps_a_second": round(theirs["steps"] / theirs["seconds"])}


def peer_dqn() -> Iterator[Row]:
    yield peer("dqn", options.peer_dqn_seconds)


def peer_ppo() -> Iterator[Row]:
    yield peer("ppo")


if __name__ == "__main__":
    jobs = {j.__name__: j for j in (breakout, pong, mountain_car, throughput, peer_dqn, peer_ppo)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--peers", default=".venv-peers/bin/python", help="a Python with SB3")
    parser.add_argument("--peer-dqn-seconds", type=float, default=240)
    parser.add_argument("--runs", type=Path, default=Path("runs/bench"))
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    (HERE / "results").mkdir(exist_ok=True)

    print(f"A reference minute lasts {reference_minute()} s here.")
    for name in options.jobs:
        rows = [{k: v for k, v in row.items() if k != "folder"} for row in jobs[name]()]
        (HERE / "results" / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
        for row in rows:
            print(*(f"{key} {value}" for key, value in row.items() if key != "curve"), sep=", ")
