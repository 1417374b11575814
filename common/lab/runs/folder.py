"""A run folder: where each of a run's files is, and what settings.json says."""

import hashlib
import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic.dataclasses import dataclass

from common.lab import programs
from common.lab.programs import Found
from common.lab.runs.migrations import ADDED_COLUMN, FORMAT_VERSION, migrate_settings
from common.lab.runs.storage import DAMAGE, replacing
from common.lab.runs.tables import read_rows
from common.lab.user_code import Code
from common.program.errors import UsageError, UserError
from common.program.flags import checked
from common.program.machine import vector_instructions
from common.program.main import Weights
from common.program.settings import Count, Options, Positive, TrainingSettings

COLUMNS: tuple[str, ...] = (
    "episode",
    "total_steps",
    "seconds",
    "score",
    "steps",
    "epsilon",
    "loss",
    "mean_q",
)
COLUMNS += ("random_share",)
LIBRARIES = ("tensorflow", "numpy", "gymnasium", "ale-py", "pillow")


@dataclass(frozen=True)
class Record(Options):
    """The contents of settings.json."""

    program: str
    settings: dict[str, Any]
    versions: dict[str, str]  # of all that an exact repeat depends on
    save_every: float | None = None
    finished_at: Positive | None = None  # the step
    diverged_at: Count | None = None
    source: str | None = None  # a fingerprint of our code that the program runs
    code: str | None = None  # and one of the user's
    chosen: dict[str, Any] = field(default_factory=dict)  # for settings left to the program
    format_version: int = FORMAT_VERSION


def versions(device: str) -> dict[str, str]:
    simd = vector_instructions()
    cpu = " ".join([platform.system(), platform.machine(), platform.processor(), *simd])
    if switch := os.environ.get("TF_ENABLE_ONEDNN_OPTS"):  # its kernels round sums differently
        cpu += f" oneDNN={switch}"
    return {name: version(name) for name in LIBRARIES} | {"cpu": cpu, "device": device}


def all_finite(weights: Weights) -> bool:
    return all(np.isfinite(array).all() for array in weights.values())


class RunFolder:
    def __init__(self, path: Path | str, code: Code | None = None) -> None:
        """`code` is the user's own, if the run needs it. It never comes from the folder."""
        self.path, self.code = Path(path).expanduser(), code
        self.settings_file = self.path / "settings.json"
        self.episodes_file = self.path / "episodes.csv"
        self.weights_file = self.path / "weights.npz"
        self.checkpoint_file = self.path / "checkpoint.zip"
        self.score_file = self.path / "score.json"  # a sweep's evaluation of the run

    def __str__(self) -> str:
        return str(self.path)

    def require_empty(self) -> None:
        if self.settings_file.exists():
            raise UsageError(f"{self} already holds a run; `dqn resume` it, or give another --out")
        leftovers = {".lock", "settings.json.partial"}  # of a run that was killed as it began
        if self.path.exists() and {file.name for file in self.path.iterdir()} - leftovers:
            raise UsageError(f"{self} is not empty; give a new or empty folder as --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system lets go of the lock when its process dies, so none is ever left stale."""
        if (self.path / ".lock").is_symlink():
            (self.path / ".lock").unlink()
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"another process is training in {self}; let it end first") from None
        with lock:
            yield

    def write_record(self, record: Record) -> None:
        with replacing(self.settings_file) as file:
            file.write(json.dumps(asdict(record), indent=2, default=str).encode() + b"\n")

    def read_record(self) -> Record:
        if not self.settings_file.is_file():
            raise UserError(f"{self} has no settings.json; give a folder that `dqn train` made")
        try:
            stored = json.loads(self.settings_file.read_bytes())
            if (found := stored["format_version"]) > FORMAT_VERSION:
                raise UserError(f"{self} has the newer format {found}; upgrade this package")
            return Record(**stored)
        except json.JSONDecodeError as error:
            raise UserError(f"{self.settings_file} is not JSON ({error}); fix that line") from None
        except ValueError, KeyError, TypeError:
            raise self.damaged(self.settings_file) from None

    def read_program(self, record: Record, **changes: Any) -> tuple[Found, TrainingSettings]:
        program = programs.stored(record.program, bool(record.code), self.code, str(self))
        try:
            known = {setting.name for setting in fields(program.module.Settings)}
            if odd := record.settings.keys() - known:
                raise UsageError(f"{record.program} has no setting {min(odd)!r}; remove it")
            stored = migrate_settings(record.settings, known, record.format_version)
            return program, checked(program.module.Settings, stored | changes)
        except UsageError as error:
            raise UserError(f"{self.settings_file}: {error}") from None

    def write_weights(self, weights: Weights, path: Path | None = None) -> None:
        arrays: dict[str, Any] = dict(weights)
        with replacing(path or self.weights_file) as file:
            np.savez(file, **arrays)

    def read_weights(self, path: Path | None = None) -> Weights:
        if not (path := path or self.weights_file).exists():
            raise UserError(f"{self} has no weights.npz; `dqn resume` makes it")
        try:
            with path.open("rb") as file:
                weights = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            if all_finite(weights):
                return weights
        except (*DAMAGE, TypeError):
            pass
        raise self.damaged(path)

    def write_score(self, result: dict[str, Any]) -> None:
        with replacing(self.score_file) as file:
            file.write(json.dumps(result | {"weights": self._weights_digest()}).encode())

    def read_score(self) -> dict[str, Any] | None:
        """The stored evaluation, if the weights that earned it are still the run's last."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            result = json.loads(self.score_file.read_bytes())
            current = result["weights"] == self._weights_digest()
            if current and np.isfinite(result["mean"]) and self.read_record().finished_at:
                return result
        return None

    def _weights_digest(self) -> str:
        with self.weights_file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def read_episodes(self) -> np.ndarray:
        """A record array with the columns of episodes.csv. A blank cell is NaN."""
        exists = self.episodes_file.exists()
        rows = read_rows(self.episodes_file, (), COLUMNS, ADDED_COLUMN) if exists else ()
        episodes = np.fromiter(rows, [(column, float) for column in COLUMNS])
        # A spreadsheet may have sorted the rows, or added some of its own, such as a mean.
        episodes = episodes[np.isfinite(episodes["episode"] + episodes["total_steps"])]
        return episodes[episodes["episode"].argsort(kind="stable")]

    def damaged(self, file: Path) -> UserError:
        rebuilt = file == self.weights_file and self.checkpoint_file.exists()
        cure = "`dqn resume` rebuilds it" if rebuilt else "restore it from a copy"
        return UserError(f"{file} is damaged, or not this run's; {cure}")
