"""`dqn sweep`: seeds times settings, as ordinary run folders."""

import re
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import asdict, fields
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

import psutil
from joblib import cpu_count
from pydantic import Field
from pydantic.dataclasses import dataclass

from common.lab import comparison, programs
from common.lab.report.page import write_report
from common.lab.report.runs import read_run
from common.lab.runs.folder import Record, RunFolder, versions
from common.lab.sweeps import job
from common.program.errors import UsageError, UserError, note, unknown
from common.program.flags import Parser, checked
from common.program.settings import Options, TrainingSettings, Whole

MOST_RUNS = 10_000
PROCESS_BYTES = 1e9  # what a run needs beside its replay memory
Arms = dict[str, dict[str, Any]]  # by label, the settings that each arm changes


@dataclass(frozen=True)
class SweepOptions(Options):
    seeds: Annotated[Whole, Field(ge=1, le=1000)] = 3
    """Runs of each arm, with seeds from --seed upward."""
    out: Path | None = None
    """The folder for the runs, under runs/ unless given. What is already there is reused."""
    scheduler: str | None = None
    """A Dask scheduler's address. Unless given, the runs share this machine."""


def plan(name: str, base: dict[str, Any], arms: Arms, seeds: int, out: Path) -> dict[Path, Any]:
    """Check every run's settings, then give each a folder that is ready to be resumed."""
    program, runs = programs.load(name), {}
    first_seed = checked(program.Settings, base).seed
    for (label, changes), seed in product(arms.items(), range(first_seed, first_seed + seeds)):
        settings = checked(program.Settings, base | changes | {"seed": seed}).at_start()
        folder = RunFolder(out / re.sub(r"[^\w.=,+-]+", "-", f"{label},seed={seed}"))
        if not folder.settings_file.exists():
            folder.require_empty()
        elif folder.read_program(folder.read_record())[1] != settings:
            raise UsageError(f"{folder} holds a run with other settings; give another --out")
        runs[folder.path] = label, settings
    for path, (_, settings) in runs.items():
        if not RunFolder(path).settings_file.exists():
            path.mkdir(parents=True, exist_ok=True)
            RunFolder(path).write_record(Record(name, asdict(settings), versions("cpu:0")))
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
        with client:
            yield client.get_executor(pure=False)
    else:
        each = PROCESS_BYTES + memory_bytes
        room = min(cpu_count(only_physical_cores=True), psutil.virtual_memory().available // each)
        pool = ThreadPoolExecutor(max(1, int(room)))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def sweep(name: str, base: dict[str, Any], arms: Arms, options: SweepOptions, out: Path) -> None:
    runs = plan(name, base, arms, options.seeds, out)
    waiting = [path for path in runs if not RunFolder(path).score_file.exists()]
    note(f"{len(waiting)} of {len(runs)} runs to do, in {out}")
    task = programs.load(name).task
    memory_bytes = max(task(settings).memory_bytes for settings in dict(runs.values()).values())
    with executor(options.scheduler, memory_bytes) as pool:
        futures = {
            pool.submit(job.run_away, job.pack(path))
            if options.scheduler
            else pool.submit(job.run_here, path): path
            for path in waiting
        }
        for count, future in enumerate(as_completed(futures), 1):
            path, error = futures.pop(future), future.exception()
            if not error:
                job.unpack(future.result(), path)
            note(f"[{count}/{len(waiting)}] {path.name}: {f'failed: {error}' if error else 'done'}")

    scored = {path: read_run(path) for path in runs if RunFolder(path).score_file.exists()}
    if scored:
        rows = [comparison.row_of(runs[path][0], run) for path, run in scored.items()]
        comparison.write_scores(out / "scores.csv", rows)
        print(comparison.table(out / "scores.csv"))
        write_report(list(scored.values()), out / "report.html")
        print(f"\nOpen {out / 'report.html'}")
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
            raise unknown("setting to vary", typed, known)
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
    name, rest = programs.named_first("dqn sweep", arguments)
    settings = programs.load(name).Settings
    parser = Parser(f"dqn sweep {name}", sweep_command.__doc__, SweepOptions, settings)
    vary = "a setting and its values; give it again for every combination with another"
    parser.add_argument("--vary", action="append", default=[], metavar="SETTING=A,B", help=vary)
    typed = parser.values(rest)
    options = checked(SweepOptions, typed)
    arms = arms_of(typed["vary"], settings, options.seeds)
    sweep(name, typed, arms, options, options.out or Path("runs", f"sweep-{name}"))
