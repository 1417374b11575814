"""`dqn train` and `dqn resume`."""

import sys
from pathlib import Path
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from common.lab import programs
from common.lab.runs.folder import RunFolder
from common.lab.runs.run import Run
from common.lab.runs.training import carry_on, default_name, follow, reserve
from common.program.errors import note
from common.program.flags import Parser, checked, parse, quoted
from common.program.main import Display
from common.program.settings import Device, Positive, Rate
from common.program.window import Window


@dataclass(frozen=True)
class PauseOptions(Display):
    code: str | None = None
    """Your own .py file or module, if the run needs it. It is run first."""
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
    found, code, rest = programs.named_first("dqn train", arguments)
    program, command = found.module, f"dqn train {arguments[0]}"
    parser = Parser(command, program.__doc__, TrainOptions, program.Settings)
    typed = found.with_game(parser.values(rest))
    options, settings = checked(TrainOptions, typed), checked(program.Settings, typed).at_start()
    window = Window() if options.render else None
    if options.out:
        RunFolder(options.out).require_empty()

    run = Run(program, settings, {})
    folder = RunFolder(options.out or new_folder(default_name(found, settings)), code)
    folder.path.mkdir(parents=True, exist_ok=True)
    with folder.locked():
        folder.require_empty()  # again: another process may have got here first
        reserve(folder, found, settings, run.versions["device"], options.save_every)
        note(f"training {found.name} in {folder}, on {run.versions['device']}")
        follow(run, folder, folder.read_record(), minutes=options.minutes, window=window)
    conclude(run, folder)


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
    options, path = parse(
        "dqn resume", resume_command.__doc__, ResumeOptions, arguments, DIR="a run folder"
    )
    folder, window = RunFolder(path, options.code), Window() if options.render else None
    if run := carry_on(
        folder, options.steps, options.device, minutes=options.minutes, window=window
    ):
        conclude(run, folder)
    else:
        print(
            f"{folder} finished at step {folder.read_record().finished_at:,}; --steps extends it."
        )


def conclude(run: Run, folder: RunFolder) -> None:
    log, words = run.log, [str(folder), *(["--code", str(folder.code)] if folder.code else [])]
    path = " ".join(map(quoted, words))
    if not folder.read_record().finished_at:
        print(f"Paused, with step {run.saved_step:,} saved.\nNext: dqn resume {path}")
        if run.signal:
            sys.exit(128 + run.signal)
        return
    result = (
        f"The last {len(log.recent)} episodes scored {log.recent_score:.1f} on average, "
        f"with {log.random_share:.0%} of steps at random."
    )
    print(
        f"Finished {log.tally.total_steps:,} steps in {log.seconds:.1f} s.",
        result if log.recent else "No episode has ended yet.",
    )
    print(f"Next: dqn eval {path}")
