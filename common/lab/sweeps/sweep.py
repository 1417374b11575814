"""`dqn sweep`: seeds times settings, as ordinary run folders."""

import logging
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import fields
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from pydantic.dataclasses import dataclass

from common.lab import comparison, programs
from common.lab.programs import Found
from common.lab.report.page import write_report
from common.lab.runs.data import RunData, read_run
from common.lab.runs.folder import RunFolder
from common.lab.runs.training import folder_name, require_same, reserve
from common.lab.sweeps import job
from common.program.errors import UsageError, UserError, note, unknown
from common.program.flags import Parser, checked
from common.program.machine import cores, free_memory
from common.program.settings import Options, TrainingSettings, Whole

MOST_RUNS = 10_000
PROCESS_BYTES = 1e9  # what a run needs beside its replay memory
Arms = dict[str, dict[str, Any]]  # by label, the settings that each arm changes
Conclude = Callable[[Path, list[RunData]], None]  # shows the results in a sweep's folder


@dataclass(frozen=True)
class SweepOptions(Options):
    seeds: Annotated[Whole, Field(ge=1, le=1000)] = 3
    """Runs of each arm, with seeds from --seed upward."""
    out: Path | None = None
    """The folder for the runs, under runs/ unless given. What is already there is reused."""
    scheduler: str | None = None
    """A Dask scheduler's address. Unless given, the runs share this machine."""
    code: str | None = None
    """Your own .py file or module, if it registers the environment. It is run first."""


def plan(
    found: Found, base: dict[str, Any], arms: Arms, options: SweepOptions, out: Path
) -> dict[RunFolder, tuple[str, TrainingSettings]]:
    """Check every run's settings, then give each a folder that is ready to be resumed."""
    runs, first_seed = {}, checked(found.module.Settings, base).seed
    for (label, changes), seed in product(arms.items(), range(options.seeds)):
        values = found.with_game(base | changes | {"seed": first_seed + seed})
        settings = checked(found.module.Settings, values).at_start()
        folder = RunFolder(out / folder_name(f"{label},seed={settings.seed}"), options.code)
        if folder.path.is_symlink() or folder.path.is_junction():
            raise UsageError(f"{folder} is a link to another folder; remove the link")
        require_same(folder, found, settings)
        runs[folder] = label, settings
    found.module.task(settings)  # an environment that cannot be made is refused here
    for folder, (_, settings) in runs.items():
        reserve(folder, found, settings)
    return runs


@contextmanager
def executor(scheduler: str | None, memory_bytes: float) -> Iterator[Executor]:
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise UserError('--scheduler needs Dask: pip install ".[cluster]"') from None
        try:
            client = Client(scheduler, timeout=10)
        except OSError, ValueError:
            raise UserError(f"no Dask scheduler answers at {scheduler}; check it") from None
        for name in ("distributed", "distributed.client"):  # we report its faults, in one line
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        with client:
            yield client.get_executor(pure=False)
    else:
        each = PROCESS_BYTES + memory_bytes
        room = min(cores(), free_memory() // each)
        pool = ThreadPoolExecutor(max(1, int(room)))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def compare_arms(out: Path, runs: list[RunData]) -> None:
    print(comparison.table(out / "scores.csv"))
    write_report(runs, out / "report.html", comparison.read_scores(out / "scores.csv"))
    print(f"\nOpen {out / 'report.html'}")


def sweep(
    found: Found,
    base: dict[str, Any],
    arms: Arms,
    options: SweepOptions,
    out: Path,
    conclude: Conclude = compare_arms,
    keep_checkpoints: bool = True,
) -> None:
    runs = plan(found, base, arms, options, out)
    waiting = [folder for folder in runs if not folder.read_score()]
    note(f"{len(waiting)} of {len(runs)} runs to do, in {out}")
    memory_bytes = max(found.module.task(s).memory_bytes for s in dict(runs.values()).values())
    with executor(options.scheduler, memory_bytes) as pool:
        code, code_files = options.code, job.pack_code(options.code)
        futures = {
            pool.submit(job.run_away, job.pack(folder.path), code, code_files)
            if options.scheduler
            else pool.submit(job.run_here, folder.path, code): folder.path
            for folder in waiting
        }
        for count, future in enumerate(as_completed(futures), 1):
            if future.cancelled():
                lost = f"the Dask scheduler at {options.scheduler} was lost"
                raise UserError(f"{lost}; start it again, and repeat this command")
            path, error = futures.pop(future), future.exception()
            if not error:
                job.unpack(future.result(), path)
                if not keep_checkpoints:
                    RunFolder(path).checkpoint_file.unlink(missing_ok=True)
            note(f"[{count}/{len(waiting)}] {path.name}: {f'failed: {error}' if error else 'done'}")

    scores = {folder: score["mean"] for folder in runs if (score := folder.read_score())}
    if scored := {folder: read_run(folder) for folder in scores}:
        rows = [comparison.row_of(runs[f][0], run, scores[f]) for f, run in scored.items()]
        comparison.write_scores(out / "scores.csv", rows)
        conclude(out, list(scored.values()))
    if failed := len(runs) - len(scored):
        raise UserError(f"{failed} of {len(runs)} runs failed; the same command tries them again")


def arms_of(variations: list[str], settings: type[TrainingSettings], seeds: int) -> Arms:
    """From ["gamma=0.9,0.99", "frames=1,4"] to their four combinations."""
    known = [field.name for field in fields(settings) if field.name != "seed"]
    choices = {}
    for variation in variations:
        typed, _, values = variation.partition("=")
        name = typed.strip().lower().replace("-", "_")
        if name not in known:
            raise unknown("setting to vary", typed, known, "--help lists the settings")
        if not values or name in choices:
            raise UsageError(
                f"--vary {variation}: name a setting once, as in --vary gamma=0.9,0.99"
            )
        choices[name] = [value.strip() for value in re.split("[,，]", values)]
    if (count := seeds * prod(map(len, choices.values()))) > MOST_RUNS:
        raise UsageError(
            f"that makes {count:,} runs; split it into sweeps of {MOST_RUNS:,} or fewer"
        )
    arms = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    return {",".join(f"{k}={v}" for k, v in arm.items()) or "default": arm for arm in arms}


def sweep_command(arguments: list[str]) -> None:
    """Train and score several seeds of several settings, and compare them."""
    found, code, rest = programs.named_first("dqn sweep", arguments)
    settings = found.module.Settings
    parser = Parser(f"dqn sweep {arguments[0]}", sweep_command.__doc__, SweepOptions, settings)
    vary = "a setting and its values; give it again for every combination with another"
    parser.add_argument("--vary", action="append", default=[], metavar="SETTING=A,B", help=vary)
    typed = parser.values(rest)
    options = checked(SweepOptions, typed | {"code": code})
    arms = arms_of(typed["vary"], settings, options.seeds)
    out = options.out or Path("runs", folder_name(f"sweep-{found.game or found.name}"))
    sweep(found, typed, arms, options, out)
