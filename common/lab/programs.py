"""Finds the programs through the entry points in setup.cfg, importing one only when it is used."""

import ast
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from common.program.errors import UsageError, unknown
from common.program.flags import Parser
from common.program.main import Program

GROUP = "dqn.programs"


def names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def canonical(typed: str) -> str:
    if (name := typed.strip().lower()) not in names():
        raise unknown("program", typed, names())
    return name


def load(name: str) -> Program:
    program = entry_points(group=GROUP)[canonical(name)].load()
    if not hasattr(program, "train"):
        raise UsageError(f"{name} has nothing to train; run `python -m {name}`")
    return program


def named_first(command: str, arguments: list[str]) -> tuple[str, list[str]]:
    """Split off the program's name, which decides what the other arguments may be."""
    parser = Parser(command, f"`{command} PROGRAM --help` lists the program's flags.")
    parser.add_argument("program", metavar="PROGRAM", help="one from `dqn list`")
    return canonical(parser.values(arguments[:1])["program"]), arguments[1:]


def source(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin)


def list_command(arguments: list[str]) -> None:
    """List the programs, a line each."""
    Parser("dqn list", list_command.__doc__).values(arguments)
    for name in names():
        about = ast.get_docstring(ast.parse(source(name).read_bytes())) or "\n"
        print(f"{name:24} {about.splitlines()[0]}")
