"""Jobs that time the lab itself: each command at its usual size, and at ten times that."""

import inspect
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

import nbformat
import numpy as np

from common.events import Events
from common.lab import load_agent, programs
from common.lab.play import new_game
from common.lab.runs.agents import bundled
from common.lab.runs.folder import COLUMNS, Record, RunFolder
from common.lab.runs.run import Run
from common.program.main import Program
from timing import Row, seconds_of, timed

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
    "mountain_car.dqn": 30_000,
    "breakout.nature_dqn": 20_000,
    "breakout.dqn": 5_000,
}


def commands(scratch: Path) -> Iterator[Row]:
    for command in ["dqn --help", "dqn list", "dqn reproduce"]:
        yield timed(command)
    for name in ["breakout.random_play", "mountain_car.explore", "tabular.value_iteration"]:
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


def new_run(name: str, path: Path, **values: object) -> tuple[Run, RunFolder, Record]:
    program = programs.load(name)
    run = Run(program, program.Settings(**values), {})
    path.mkdir()
    return run, RunFolder(path), Record(name, asdict(run.settings), run.versions)


class Clocked:
    """A program that keeps the time spent inside its own training loop."""

    def __init__(self, program: Program) -> None:
        self.program, self.seconds = program, 0.0

    def train(self, *arguments: Any) -> Events:
        start = perf_counter()
        for event in self.program.train(*arguments):
            self.seconds += perf_counter() - start
            yield event
            start = perf_counter()


def logging(scratch: Path) -> Iterator[Row]:
    """The share of a run that is spent outside the program: on log, progress and checkpoints."""
    for name, steps in LOGGED_STEPS.items():
        run, folder, record = new_run(name, scratch / name, steps=steps)
        run.program = clocked = Clocked(run.program)
        whole = seconds_of(partial(run.train, folder, record, None, None))
        share = round(100 * (1 - clocked.seconds / whole), 1)
        yield {"program": name, "steps": steps, "seconds": round(whole, 1), "percent": share}


def checkpoints(scratch: Path) -> Iterator[Row]:
    """The memory is filled with the frames of a real game, over and over."""
    agent = load_agent("breakout.tuned")
    frames = np.array([agent.preprocess(moment.observation) for moment in new_game(agent)])
    for size in (100_000, 1_000_000):
        run, folder, _ = new_run(
            "breakout.tuned", scratch / str(size), memory_size=size, steps=size
        )
        memory = run.agent.memory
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


def own_environments(scratch: Path) -> Iterator[Row]:
    for name, steps in [("CartPole-v1", 50_000), ("SlowPole-v0", 4_000), ("BigCatch-v0", 4_000)]:
        for size in (steps, 10 * steps):
            command = f"dqn train {name} --code benchmarks/homework.py --steps {size} --out"
            yield timed(command, scratch / f"{name}-{size}")
    call = "train('CartPole-v1', steps=50_000, out=sys.argv[1])"
    row = timed("python -c", f"import sys; from common.lab import train; {call}", scratch / "api")
    yield row | {"command": call}


def large_reports(scratch: Path) -> Iterator[Row]:
    """Copies of one real run."""
    for runs in (10, 100):
        for i in range(runs):
            shutil.copytree(bundled("mountain_car.tuned").path, scratch / str(runs) / str(i))
        yield timed("dqn report", scratch / str(runs)) | {"runs": runs}


def marking(scratch: Path) -> Iterator[Row]:
    """Six notebooks from each student. No two students' answers have the same text."""
    sys.path.append("notebooks")
    from solutions import answers

    course = [nbformat.read(file, 4) for file in sorted(Path("notebooks").glob("[1-6]-*.ipynb"))]
    for students in (10, 100):
        (folder := scratch / str(students)).mkdir()
        for student, (number, notebook) in product(range(students), enumerate(course)):
            for cell in notebook.cells:
                if cell.source.startswith("@check"):
                    name = re.findall(r"\w+", cell.source)[2]
                    cell.source = (
                        f"@check\n{inspect.getsource(getattr(answers, name))}    {student}"
                    )
            nbformat.write(notebook, folder / f"{student}-{number}.ipynb")
        row = timed("python notebooks/solutions/grade.py --out", folder / "marks.csv", folder)
        yield row | {"notebooks": students * len(course)}


JOBS = [commands, logging, checkpoints, long_logs, sweeps]
JOBS += [own_environments, large_reports, marking]
