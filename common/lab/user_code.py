"""Runs a file or a module that the user has named. Nothing in a run folder leads here."""

import linecache
import sys
import warnings
from collections.abc import Callable
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from common.lab import fingerprints
from common.program.errors import USERS_FILES, UsageError

type Code = str | Path | Callable[..., Any]  # or a program itself


class Loaded(NamedTuple):
    module: ModuleType
    files: list[Path]  # its own, then those beside it that it imports
    fingerprint: str


loaded: dict[Path, Loaded] = {}
folders: set[str] = set()  # that we have put on the path


def is_file(code: object) -> bool:
    return isinstance(code, Path) or str(code).lower().endswith(".py")


def load(code: str | Path) -> Loaded:
    """A file is run again once it has been edited, so the code in use is the code on the disk."""
    file = Path(code if is_file(code) else f"{code}.py").expanduser().resolve()
    if not file.is_file():
        if is_file(code):
            raise UsageError(f"{code} does not exist; check the path")
        return _installed(str(code))
    USERS_FILES.add(str(file))
    try:
        files = fingerprints.with_imports(file, file.parent, followed=r"(?!common\b)")
    except SyntaxError:  # running it shows where
        files = [file]
    USERS_FILES.update(map(str, files))
    fingerprint = fingerprints.of_files(files)
    if file not in loaded or loaded[file].fingerprint != fingerprint:
        loaded[file] = Loaded(_run(file), files, fingerprint)
    return loaded[file]


def _run(file: Path) -> ModuleType:
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__file__", None) in USERS_FILES:
            del sys.modules[name]
    # Last on the path, so that a student's random.py or common.py hides nothing.
    sys.path[:] = [*(path for path in sys.path if path not in folders), str(file.parent)]
    if sys.path.count(str(file.parent)) == 1:
        folders.add(str(file.parent))
    invalidate_caches()
    linecache.checkcache()
    loaded.clear()

    module = ModuleType(f"users_{file.stem}" if file.stem in sys.modules else file.stem)
    module.__file__, sys.modules[module.__name__] = str(file), module
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")  # on a second run
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _installed(name: str) -> Loaded:
    try:
        module = import_module(name)
    except (ModuleNotFoundError, TypeError, ValueError) as error:
        raise UsageError(
            f"--code {name}: {error}; give a .py file or an installed module"
        ) from None
    files = [Path(module.__file__)] if module.__file__ else []
    return Loaded(module, [], fingerprints.of_files(files))
