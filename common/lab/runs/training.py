"""Starts and resumes runs: for the commands, for sweeps, and for Python."""

import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from common.lab import fingerprints, programs
from common.lab.programs import Found
from common.lab.runs.agents import find_run
from common.lab.runs.data import RunData, read_run
from common.lab.runs.folder import Record, RunFolder, versions
from common.lab.runs.migrations import FORMAT_VERSION
from common.lab.runs.run import Run
from common.lab.user_code import Code, is_file
from common.program.errors import UsageError, note, unknown
from common.program.flags import checked
from common.program.settings import TrainingSettings

type OnEpisode = Callable[[dict[str, float]], object]


def train(
    what: Code,
    *,
    out: str | Path | None = None,
    code: Code | None = None,
    on_episode: OnEpisode | None = None,
    progress: bool = True,
    **settings: Any,
) -> RunData:
    """Train on a Gymnasium id, a game, a program, a .py file, or a function that makes an env.

    The same call again goes on with the run, or reads it if it is done. With other settings or
    edited code it is another run. `on_episode` is given each new row of episodes.csv.
    """
    return resume(plan_run(what, out, code, settings), on_episode=on_episode, progress=progress)


def resume(
    agent: Any,
    *,
    steps: int | None = None,
    code: Code | None = None,
    on_episode: OnEpisode | None = None,
    progress: bool = True,
) -> RunData:
    """Go on with a run, or extend it to `steps`. An interrupt saves it, and is then passed on."""
    folder = find_run(agent, code)
    run = carry_on(folder, steps, on_episode=on_episode, progress=progress)
    if run and run.signal:
        note(f"Paused, with step {run.saved_step:,} saved in {folder}. Run this again to go on.")
        raise KeyboardInterrupt if run.signal == signal.SIGINT else SystemExit(128 + run.signal)
    return read_run(folder)


def plan_run(
    what: Code, out: str | Path | None, code: Code | None, values: dict[str, Any]
) -> RunFolder:
    """The folder of this very run, made if it is new."""
    found = programs.find(what, code)
    known = [field.name for field in fields(found.module.Settings)]
    known += ["preset"] * bool(found.module.Settings.presets)
    if odd := values.keys() - known:
        raise unknown("setting", min(odd), known)
    settings = checked(found.module.Settings, found.with_game(values)).at_start()
    found.module.task(settings)  # an environment that cannot be made is refused here
    which = fingerprints.digest([f"{settings} {found.source} {found.code}".encode()])[:8]
    code = code if isinstance(what, str) and not is_file(what) else what
    folder = RunFolder(out or Path("runs", f"{default_name(found, settings)}-{which}"), code)
    require_same(folder, found, settings)
    reserve(folder, found, settings)
    return folder


def default_name(found: Found, settings: TrainingSettings) -> str:
    name = found.game or found.name.removesuffix("()").removesuffix(".py")
    return f"{folder_name(name)}-seed{settings.seed}"


def folder_name(text: str) -> str:
    return re.sub(r"[^\w.=,+-]+", "-", text)


def require_same(folder: RunFolder, found: Found, settings: TrainingSettings) -> None:
    """The folder must be free, or hold the run of just this code and these settings."""
    if not folder.settings_file.exists():
        return folder.require_empty()
    record = folder.read_record()
    if (record.source or found.source, record.code) != (found.source, found.code):
        raise UsageError(f"{folder} holds a run of other code; give another --out")
    # Compared as dicts, since a file that was run twice has two classes of Settings.
    if record.program != found.name or asdict(folder.read_program(record)[1]) != asdict(settings):
        raise UsageError(f"{folder} holds a run with other settings; give another --out")


def reserve(
    folder: RunFolder,
    found: Found,
    settings: TrainingSettings,
    device: str = "cpu:0",
    save_every: float | None = None,
) -> None:
    """Make the folder one that can be resumed, from step 0."""
    if not folder.settings_file.exists():
        code: dict[str, Any] = {"source": found.source, "code": found.code}
        record = Record(found.name, asdict(settings), versions(device), save_every, **code)
        folder.path.mkdir(parents=True, exist_ok=True)
        folder.write_record(record)


def carry_on(
    folder: RunFolder, steps: int | None = None, device: str | None = None, **options: Any
) -> Run | None:
    """Train a folder's run from its checkpoint. Returns None if there is nothing left to do."""
    folder.read_record()  # before the lock, which would leave a file in a folder that is not ours
    with folder.locked():
        record = folder.read_record()
        asked = record.settings.get("steps")
        device = device or ("cpu" if record.settings.get("device") == "cpu" else None)
        found, settings = folder.read_program(record, steps=steps or asked, device=device or "auto")
        if record.code and record.code != found.code:
            raise UsageError(
                f"your code has changed since {folder} began; undo that, or train anew"
            )
        extended, done = settings.steps != asked, record.finished_at or 0
        if done and not extended and folder.weights_file.exists() > folder.checkpoint_file.exists():
            return None
        run = Run(found.module, settings, record.chosen)
        run.restore(folder)
        if done and not extended and run.is_whole(folder, done):
            return None
        if extended and settings.budget <= (reached := max(run.saved_step, done)):
            raise UsageError(f"--steps {steps} is not past the run's {reached:,}; raise it")

        changes = differences(record.versions, run.versions)
        source = record.source
        if source and source != found.source:
            changes.append("the program's source was edited or upgraded")
            source = "mixed"
        if not run.saved_step:
            changes, record, source = [], replace(record, versions=run.versions), found.source
        if options.get("progress", True):
            how = f"resuming {folder} from step {run.saved_step:,}," if run.saved_step else None
            note(f"{how or f'training {found.name} in {folder},'} on {run.versions['device']}")
        if changes:
            note(f"this is no longer identical to an unbroken run: {'; '.join(changes)}")
        # The device that was asked for stays, so that the same call finds the same run.
        now = asdict(settings) | {"device": device or record.settings.get("device", "auto")}
        record = replace(record, settings=now, source=source, format_version=FORMAT_VERSION)
        follow(run, folder, replace(record, finished_at=None, diverged_at=None), **options)
        return run


def differences(then: dict[str, str], now: dict[str, str]) -> list[str]:
    changes = [f"{k} was {then.get(k)}, is {v}" for k, v in now.items() if then.get(k) != v]
    return changes + ["a GPU does not repeat exactly"] * now["device"].startswith("gpu")


def follow(
    run: Run, folder: RunFolder, record: Record, on_episode: OnEpisode | None = None, **options: Any
) -> None:
    """The listings' own prints would break up the progress bar. The user's prints do show."""
    stdout = sys.stdout

    def tell(row: dict[str, float]) -> None:
        with redirect_stdout(stdout):
            on_episode and on_episode(row)

    with (
        open(os.devnull, "w") as nowhere,
        nullcontext() if record.code else redirect_stdout(nowhere),
    ):
        run.train(folder, record, on_episode=on_episode and tell, **options)
