"""Jobs that time the lab itself: each command at its usual size, and at ten times that."""

import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np

from common.events import Tally
from common.lab import load_agent, programs
from common.lab.agents import bundled
from common.lab.evaluation import evaluate
from common.lab.folder import COLUMNS, Record, RunFolder
from common.lab.play import new_game, play_out
from common.lab.run import Run
from timing import Row, emulator_seconds, seconds_of, timed

USUAL_STEPS = {
    "tabular.q_learning": 80_000,
    "mountain_car.dqn": 3_000,
    "breakout.dqn": 500,
    "breakout.nature_dqn": 2_000,
}
LOGGED_STEPS = {
    "tabular.q_learning": 300_000,
    "mountain_car.tuned": 1_200_000,
    "breakout.tuned": 50_000,
}


def commands(scratch: Path) -> Iterator[Row]:
    for command in ["dqn --help", "dqn list", "dqn reproduce"]:
        yield timed(command)
    for name in programs.names(programs.DEMOS):
        yield timed(f"python -m {name}")
    for name, steps in USUAL_STEPS.items():
        yield timed(f"python -m {name} --steps {steps}")
        yield timed(f"python -m {name} --steps {10 * steps}")
        yield timed(f"dqn train {name} --steps {10 * steps} --out", scratch / name)
    yield timed("dqn eval breakout.tuned --games 3")
    yield timed("dqn eval breakout.tuned")
    yield timed("dqn watch mountain_car.tuned --gif", scratch / "car.gif")
    yield timed("dqn watch breakout.tuned --gif", scratch / "breakout.gif")
    yield timed("dqn report breakout.tuned --out", scratch / "report.html")


def evaluation(_: Path) -> Iterator[Row]:
    agent = load_agent("breakout.tuned")
    frames = sum(game.console.frame for game in play_out(new_game(agent, i) for i in range(30)))
    ours, bare = seconds_of(partial(evaluate, "breakout.tuned")), emulator_seconds(frames)
    yield {"frames": frames, "seconds": round(ours, 1), "emulator": round(bare, 1)}


def new_run(name: str, path: Path, **values: object) -> tuple[Run, RunFolder, Record]:
    program = programs.load(name)
    run = Run(program, program.Settings(**values))
    path.mkdir()
    return run, RunFolder(path), Record(name, asdict(run.settings), run.versions)


def logging(scratch: Path) -> Iterator[Row]:
    """The same run as a bare loop, and with its log, progress and checkpoints."""
    for name, steps in LOGGED_STEPS.items():
        run, folder, record = new_run(name, scratch / name, steps=steps)
        events = run.program.train(run.program.build(run.settings), run.settings, Tally())
        with redirect_stdout(StringIO()):
            bare = seconds_of(partial(deque, Tally().follow(events, steps), 0))
        logged = seconds_of(partial(run.train, folder, record, None, None))
        yield {"program": name, "steps": steps, "bare": round(bare, 2), "logged": round(logged, 2)}


def checkpoints(scratch: Path) -> Iterator[Row]:
    """The memory is filled with the frames of a real game, over and over."""
    agent = load_agent("breakout.tuned")
    frames = np.array([agent.preprocess(moment.observation) for moment in new_game(agent)])
    for size in (100_000, 1_000_000):
        run, folder, _ = new_run(
            "breakout.tuned", scratch / str(size), memory_size=size, steps=size
        )
        memory = run.learner.memory
        for row in np.arange(size).reshape(-1, memory.games, order="F"):
            memory.append(frames[row % len(frames)], 0, 0, False, False)
        save, restore = (seconds_of(partial(work, folder)) for work in (run.save, run.restore))
        megabytes = round(folder.checkpoint_file.stat().st_size / 1e6)
        yield {
            "frames": size,
            "save": round(save, 2),
            "restore": round(restore, 2),
            "mb": megabytes,
        }


def long_logs(scratch: Path) -> Iterator[Row]:
    """A real run's log, stretched by repeating its rows."""
    folder = RunFolder(shutil.copytree(bundled("mountain_car.tuned").path, scratch / "run"))
    real, page = folder.read_episodes(), scratch / "report.html"
    for episodes in (10_000, 100_000, 1_000_000):
        rows = real[np.linspace(0, len(real) - 1, episodes).astype(int)]
        np.savetxt(folder.episodes_file, rows, "%.9g", ",", header=",".join(COLUMNS), comments="")
        row = timed("dqn report --out", page, folder)
        yield row | {"episodes": episodes, "mb": round(page.stat().st_size / 1e6, 2)}


def sweeps(scratch: Path) -> Iterator[Row]:
    for seeds, cores in [(10, [0, 1]), (100, [0, 1]), (100, [0])]:
        command = f"dqn sweep mountain_car.dqn --steps 2500 --seeds {seeds} --out"
        yield timed(command, scratch / f"{seeds}-{len(cores)}", cores=cores) | {"cores": len(cores)}


JOBS = [commands, evaluation, logging, checkpoints, long_logs, sweeps]
