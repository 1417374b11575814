"""A run folder: where each of a run's files is, and what settings.json says."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic.dataclasses import dataclass

from common.lab import programs
from common.lab.runs.migrations import migrate_settings
from common.lab.runs.storage import DAMAGE, replacing
from common.program.errors import UsageError, UserError
from common.program.flags import checked
from common.program.main import Program, Weights
from common.program.settings import Options, Positive, TrainingSettings

FORMAT_VERSION = 1
COLUMNS = ("episode", "total_steps", "seconds", "score", "steps", "epsilon", "loss", "mean_q")
LIBRARIES = ("tensorflow", "numpy", "gymnasium", "ale-py", "pillow")


@dataclass(frozen=True)
class Record(Options):
    """The contents of settings.json."""

    program: str
    settings: dict[str, Any]
    versions: dict[str, str]  # of all that an exact repeat depends on
    save_every: float | None = None
    finished_at: Positive | None = None  # the step
    format_version: int = FORMAT_VERSION


def versions(device: str) -> dict[str, str]:
    simd = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    cpu = " ".join([platform.system(), platform.machine(), platform.processor(), *simd])
    return {name: version(name) for name in LIBRARIES} | {"cpu": cpu, "device": device}


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser()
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
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"another process is training in {self}; let it end first") from None
        with lock:
            yield

    def write_record(self, record: Record) -> None:
        with replacing(self.settings_file) as file:
            file.write(json.dumps(asdict(record), indent=2).encode() + b"\n")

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

    def read_program(self, record: Record, **changes: Any) -> tuple[Program, TrainingSettings]:
        try:
            program = programs.load(record.program)
            known = {field.name for field in fields(program.Settings)}
            if odd := record.settings.keys() - known:
                raise UsageError(f"{record.program} has no setting {min(odd)!r}; remove it")
            stored = migrate_settings(record.settings, known)
            return program, checked(program.Settings, stored | changes)
        except UsageError as error:
            raise UserError(f"{self.settings_file}: {error}") from None

    def write_weights(self, weights: Weights) -> None:
        arrays: dict[str, Any] = dict(weights)
        with replacing(self.weights_file) as file:
            np.savez(file, **arrays)

    def read_weights(self) -> Weights:
        if not self.weights_file.exists():
            raise UserError(f"{self} has no weights.npz yet; train further with `dqn resume`")
        try:
            with self.weights_file.open("rb") as file:
                return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        except DAMAGE:
            raise self.damaged(self.weights_file) from None

    def read_episodes(self) -> np.ndarray:
        """A record array with the columns of episodes.csv. A blank cell is NaN."""
        text = (
            self.episodes_file.read_text("utf-8-sig", "replace")
            if self.episodes_file.exists()
            else ""
        )
        # A run in progress may be halfway through its last line.
        header, *rows = text.split("\n")[:-1] or [",".join(COLUMNS)]
        try:
            if header.split(",") != list(COLUMNS):
                raise ValueError(header)
            numbers = [
                tuple(float(cell or "nan") for cell in row.split(",")) for row in rows if row
            ]
            return np.array(numbers, [(column, float) for column in COLUMNS])
        except ValueError:
            raise self.damaged(self.episodes_file) from None

    @staticmethod
    def damaged(file: Path) -> UserError:
        return UserError(f"{file} is damaged, or not this run's; restore it from a copy")
