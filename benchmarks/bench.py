"""Times us beside Stable-Baselines3 and the bare emulator. Run it on idle Linux.

Each job prints its rows, and keeps them in benchmarks/results. docs/benchmarks.md has the method.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import stopwatch
from common.lab.comparison import read_scores
from common.lab.evaluation import evaluate
from common.lab.runs.folder import RunFolder
from common.lab.runs.log import RECENT
from timing import Row, reference_minute, timed

HERE = Path(__file__).parent
CLASSICS = ["LunarLander-v3", "Acrobot-v1", "CartPole-v1", "Taxi-v4", "MountainCar-v0"]
CLASSICS += ["CliffWalking-v1", "FrozenLake-v1"]


def logged(folder: RunFolder) -> Row:
    log = folder.read_episodes()
    marks = np.unique(np.linspace(0, len(log) - 1, 60).astype(int))
    recent = [round(log["score"][max(0, i + 1 - RECENT) : i + 1].mean(), 1) for i in marks]
    return {
        "training_seconds": log["seconds"][-1],
        "steps": log["total_steps"][-1],
        "curve": list(zip(log["seconds"][marks], recent, strict=True)),
        "curve_steps": log["total_steps"][marks].tolist(),
    }


def train(runs: Path, command: str, seed: int) -> Row:
    folder = RunFolder(runs / f"seed{seed}")
    whole = timed(f"dqn train {command} --seed {seed} --out", folder)
    return whole | {
        "command": f"dqn train {command}",
        "seed": seed,
        "reference_minutes": round(whole["seconds"] / reference_minute(), 2),
        **logged(folder),
        "folder": folder.path,
    }


def trained_and_scored(
    runs: Path, command: str, seeds: list[int], *protocols: str | None
) -> list[Row]:
    rows = [train(runs, command, seed) for seed in seeds]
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
    row = {"command": f"sb3.py {job}", "seed": 0, "reference_minute": reference_minute()}
    return row | lines[-1] | {"curve": curve}


def breakout(runs: Path) -> Iterator[Row]:
    yield from trained_and_scored(runs, "breakout.tuned", [51, 52, 53, 54, 55], "nature", "sticky")


def long(runs: Path) -> Iterator[Row]:
    command = "breakout.tuned --preset long"
    yield from trained_and_scored(runs, command, [21, 22, 23], "nature", "sticky")


def pong(runs: Path) -> Iterator[Row]:
    command = "breakout.tuned --game pong --steps 280000"
    yield from trained_and_scored(runs, command, [71, 72, 73, 74, 75], "nature")


def mountain_car(runs: Path) -> Iterator[Row]:
    yield from trained_and_scored(runs, "mountain_car.tuned", list(range(1, 11)), None)
    yield peer("MountainCar-v0")


def scores_over_seeds(runs: Path, name: str, seeds: int, flags: str = "") -> Row:
    command = f"dqn sweep {name} --seed 401 --seeds {seeds} {flags}".strip()
    timed(f"{command} --out", runs / name)
    return {"command": command, "scores": read_scores(runs / name / "scores.csv")["default"]}


def any_env(runs: Path) -> Iterator[Row]:
    for name in CLASSICS:
        yield scores_over_seeds(runs, name, 10)


def homework(runs: Path) -> Iterator[Row]:
    for name in ("KeyAndDoor-v0", "WindyGrid-v0", "Shop-v0", "BigCatch-v0"):
        yield scores_over_seeds(runs, name, 2, "--code benchmarks/homework.py")


def any_env_times(runs: Path) -> Iterator[Row]:
    for name in CLASSICS:
        reference_minute.cache_clear()  # a virtual machine's speed drifts
        yield train(runs / name, name, 401)
        if name in CLASSICS[:3]:
            yield peer(name)


def throughput(runs: Path) -> Iterator[Row]:
    learning = "--learn-start 100 --ep-start 0.1 --memory-size 100000 --steps 8000"
    ours, theirs = (
        train(runs, f"breakout.nature_dqn {learning}", 0),
        peer("dqn_throughput", 30),
    )
    yield ours | {"steps_a_second": round(ours["steps"] / ours["training_seconds"])}
    yield theirs | {"steps_a_second": round(theirs["steps"] / theirs["seconds"])}


def peer_dqn(_: Path) -> Iterator[Row]:
    yield peer("dqn", options.peer_dqn_seconds)


def peer_ppo(_: Path) -> Iterator[Row]:
    yield peer("ppo")


if __name__ == "__main__":
    learning = [breakout, long, pong, mountain_car, throughput, peer_dqn, peer_ppo]
    learning += [any_env, homework, any_env_times]
    jobs = {job.__name__: job for job in learning + stopwatch.JOBS}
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
        runs = Path(tempfile.mkdtemp(dir=options.runs, prefix=f"{name}-"))
        with (HERE / "results" / f"{name}.jsonl").open("w") as results:
            for row in jobs[name](runs):
                row.pop("folder", None)
                print(json.dumps(row), file=results, flush=True)
                print(", ".join(f"{k} {v}" for k, v in row.items() if "curve" not in k), flush=True)
