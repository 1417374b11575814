"""`dqn train` and `dqn resume`."""

import shlex
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from common.lab import programs
from common.lab.runs.folder import Record, RunFolder
from common.lab.runs.run import Run
from common.program.errors import UsageError, note
from common.program.flags import Parser, checked, parse
from common.program.main import Display
from common.program.settings import Device, Positive, Rate
from common.program.window import Window


@dataclass(frozen=True)
class PauseOptions(Display):
    minutes: Rate | None = None
    """Pause after this long, at the next point where the program can be saved."""


@dataclass(frozen=True)
class TrainOptions(PauseOptions):
    out: Path | None = None
    """The run's folder. Unless given, it is a new one under runs/."""
    save_every: Annotated[float, Field(ge=0, le=300)] | None = None
    """Seconds between checkpoints. Unless given, they take 2% of the time."""


@dataclass(frozen=True)
class ResumeOptions(PauseOptions):
    steps: Positive | None = None
    """A new whole budget in agent steps, to extend the run."""
    device: Device | None = None
    """auto, cpu, gpu or gpu:N. Unless given, a run that asked for the CPU stays on it."""


def train_command(arguments: list[str]) -> None:
    """Train a program, and keep the run in a folder."""
    name, rest = programs.named_first("dqn train", arguments)
    program = programs.load(name)
    typed = Parser(f"dqn train {name}", program.__doc__, TrainOptions, program.Settings).values(
        rest
    )
    options, settings = checked(TrainOptions, typed), checked(program.Settings, typed).at_start()
    window = Window() if options.render else None
    if options.out:
        RunFolder(options.out).require_empty()

    run = Run(program, settings)
    folder = RunFolder(options.out or new_folder(f"{name}-seed{settings.seed}"))
    folder.path.mkdir(parents=True, exist_ok=True)
    with folder.locked():
        folder.require_empty()  # again: another process may have got here first
        record = Record(name, asdict(settings), run.versions, options.save_every)
        folder.write_record(record)
        note(f"training {name} on {run.versions['device']}, in {folder}")
        conclude(run, folder, run.train(folder, record, options.minutes, window))


def new_folder(stem: str) -> Path:
    Path("runs").mkdir(exist_ok=True)
    path, attempt = Path("runs", stem), 1
    while True:
        try:
            path.mkdir()  # which only one of two processes can do
            return path
        except FileExistsError:
            attempt += 1
            path = Path("runs", f"{stem}-{attempt}")


def resume_command(arguments: list[str]) -> None:
    """Continue a run as if it had never stopped."""
    options, path = parse("dqn resume", resume_command.__doc__, ResumeOptions, arguments, DIR="")
    folder = RunFolder(path)
    window = Window() if options.render else None
    folder.read_record()  # before the lock, which would leave a file in a folder that is not ours

    with folder.locked():
        record = folder.read_record()
        asked = record.settings.get("steps")
        if record.finished_at and options.steps in (None, asked):
            print(f"{folder} finished at step {record.finished_at:,}; --steps extends it.")
            return
        device = options.device or ("cpu" if record.settings.get("device") == "cpu" else "auto")
        run = Run(*folder.read_program(record, steps=options.steps or asked, device=device))
        run.restore(folder)
        reached = max(run.saved_step, record.finished_at or 0)
        if options.steps not in (None, asked) and run.settings.budget <= reached:
            raise UsageError(f"--steps {options.steps} is not past the run's {reached:,}; raise it")

        note(f"resuming {folder} from step {run.saved_step:,}, on {run.versions['device']}")
        if changes := differences(record.versions, run.versions):
            note(f"this is no longer identical to an unbroken run: {'; '.join(changes)}")
        record = replace(record, settings=asdict(run.settings), finished_at=None)
        folder.write_record(record)
        conclude(run, folder, run.train(folder, record, options.minutes, window))


def differences(then: dict[str, str], now: dict[str, str]) -> list[str]:
    changes = [f"{k} was {then.get(k)}, is {v}" for k, v in now.items() if then.get(k) != v]
    return changes + ["a GPU does not repeat exactly"] * now["device"].startswith("gpu")


def conclude(run: Run, folder: RunFolder, finished: bool) -> None:
    log = run.log
    path = (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)([str(folder)])
    if not finished:
        print(f"Paused, with step {run.saved_step:,} saved.\nNext: dqn resume {path}")
        if run.signal:
            sys.exit(128 + run.signal)
        return
    result = f"Mean score of the last {len(log.recent)} episodes: {log.recent_score:.1f}."
    print(
        f"Finished {log.tally.total_steps:,} steps in {log.seconds:.1f} s.",
        result if log.recent else "No episode has ended yet.",
    )
    print(f"Next: dqn eval {path}")
