"""Files that are either whole or absent, and hold only arrays: opening one never runs code."""

import io
import os
import time
import zipfile
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np

from common.program.errors import FileInUse
from common.program.state import State

SEPARATOR = "::"  # between the keys of a nested state; variable names already have slashes
DAMAGE = (ValueError, KeyError, EOFError, zipfile.BadZipFile, zstd.ZstdError, RuntimeError)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` only once all of it is on the disk."""
    partial = path.with_name(path.name + ".partial")
    try:
        partial.unlink(missing_ok=True)  # in someone else's folder it may be a link to our files
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    for pause in (0.01, 0.05, 0.2, 0.5, 0):  # a virus scanner soon lets go
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    raise FileInUse(f"{path} is open in another program, or is read-only; close it")


def write_state(path: Path, state: State) -> None:
    """A zip, which checksums each member, of Zstandard-compressed .npy files.

    Zstandard gets through frames ten times faster than zip's own deflate, and arrays are streamed
    into it, so saving takes little memory.
    """
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in _flattened(state):
            member = archive.open(name, "w", force_zip64=True)
            with member, zstd.open(member, "w", level=1) as stream:
                np.lib.format.write_array(stream, np.asarray(array), allow_pickle=False)


def read_state(path: Path, part: str = "") -> State:
    """All of it, or one part. Raises one of `DAMAGE` if the file is not as it was written."""
    state: State = {}
    with zipfile.ZipFile(path) as archive:
        for name in (name for name in archive.namelist() if name.startswith(part)):
            *parents, key = name.split(SEPARATOR)
            branch = state
            for parent in parents:
                branch = branch.setdefault(parent, {})
            with zstd.open(io.BytesIO(archive.read(name))) as stream:
                branch[key] = np.lib.format.read_array(stream, allow_pickle=False)
    return state


def _flattened(state: State, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for key, value in state.items():
        if isinstance(value, dict):
            yield from _flattened(value, prefix + key + SEPARATOR)
        else:
            yield prefix + key, value
