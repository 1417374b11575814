"""Short hashes of code, so that a result is never passed off as that of code that has changed."""

import ast
import hashlib
import re
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

import common
from common.program.errors import UserError

LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
ROOT = Path(common.__file__).parent.parent


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def of_files(files: Iterable[Path]) -> str:
    return digest(file.read_bytes().replace(b"\r\n", b"\n") for file in files)


def of_source(files: list[Path]) -> str:
    """Of modules that Python imports only once, and so goes on running as they were."""
    if edited := [file for file in files if _when_first_seen(file) != of_files([file])]:
        raise UserError(f"{edited[0]} was edited after it was loaded; restart Python or the kernel")
    return of_files(files)


@cache
def _when_first_seen(file: Path) -> str:
    if common.IMPORTED_AT < file.stat().st_mtime <= time.time():
        return ""
    return of_files([file])


def with_imports(file: Path, root: Path, followed: str) -> list[Path]:
    """The file, and those under `root` that it imports, directly or not, by a `followed` name."""
    files, tried = [file], set()
    for found in files:
        for name in _imported_names(found.read_bytes(), found.parent.relative_to(root).parts):
            if name in tried or not re.match(followed, name):
                continue
            tried.add(name)
            path = root.joinpath(*name.split("."))
            for module in (path.with_name(path.name + ".py"), path / "__init__.py"):
                if module not in files and module.is_file():
                    files.append(module)
    return files


@cache
def _imported_names(source: bytes, package: tuple[str, ...]) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module, aliases, level):
                parents = package[: len(package) + 1 - level] if level else ()
                base = ".".join(filter(None, [*parents, module]))
                names += [base, *(f"{base}.{alias.name}".lstrip(".") for alias in aliases)]
            case ast.keyword("entry_point", ast.Constant(str(target))):  # of gym.register
                names.append(target.partition(":")[0])
    return list(filter(None, names))


def of_object(thing: Any) -> str:
    """Of a function or a class as it is now, with all of the user's that it refers to."""
    return digest(part.encode() for part in _parts(thing, []))


def _parts(thing: Any, seen: list[Any]) -> Iterator[str]:
    inside: Iterable[Any] = ()
    if isinstance(thing, str | bytes | int | float | None | np.generic):
        yield repr(thing)
    elif any(thing is other for other in seen):
        return
    elif isinstance(thing, np.ndarray):
        yield digest([thing.tobytes()])
    elif isinstance(thing, list | tuple | set | frozenset | dict):
        items = thing.items() if isinstance(thing, dict) else thing
        inside = sorted(items, key=repr) if isinstance(thing, set | frozenset) else list(items)
    elif isinstance(thing, partial):
        inside = thing.func, thing.args, thing.keywords
    elif isinstance(thing, CodeType):
        inside = thing.co_code, thing.co_consts, thing.co_names
    elif isinstance(thing, MethodType | staticmethod | classmethod | property):
        inside = [getattr(thing, name, None) for name in ("__func__", "__self__", "fget")]
    elif _is_a_librarys(thing):
        yield getattr(thing, "__qualname__", type(thing).__qualname__)
    elif isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in _names(thing.__code__)]
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        inside = thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, enclosed
    else:  # a class, a module or an instance
        own = getattr(thing, "__dict__", {}).items()
        named = {k: v for k, v in own if callable(v) or not k.startswith("__")}
        inside = named, getattr(thing, "__bases__", None) or type(thing)
    if inside:
        seen.append(thing)
    for part in inside:
        yield from _parts(part, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()


def _is_a_librarys(thing: Any) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    if name == "__main__" or (name and name not in sys.modules):
        return False
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    return not file or any(map(Path(file).is_relative_to, [*LIBRARIES, ROOT / "common"]))
