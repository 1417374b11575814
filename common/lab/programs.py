"""Finds the programs through the entry points in setup.cfg, importing one only when it is used."""

import ast
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from common.errors import UsageError, unknown
from common.flags import Parser
from common.program import Program

LEARNERS, DEMOS = "dqn.programs", "dqn.demos"


def names(group: str = LEARNERS) -> list[str]:
    return sorted(entry_points(group=group).names)


def canonical(typed: str) -> str:
    name = typed.strip().lower()
    if name in names(DEMOS):
        raise UsageError(f"{name} has nothing to train; run `python -m {name}`")
    if name not in names():
        raise unknown("program", typed, names())
    return name


def load(name: str) -> Program:
    return entry_points(group=LEARNERS)[canonical(name)].load()


def named_first(command: str, arguments: list[str]) -> tuple[str, list[str]]:
    """Split off the program's name, which decides what the other arguments may be."""
    parser = Parser(command, f"`{command} PROGRAM --help` lists the program's flags.")
    parser.add_argument("program", metavar="PROGRAM", help=", ".join(names()))
    return canonical(parser.values(arguments[:1])["program"]), arguments[1:]


def source(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin)


def list_command(arguments: list[str]) -> None:
    """List the programs, a line each."""
    Parser("dqn list", list_command.__doc__).values(arguments)
    for name in sorted(names() + names(DEMOS)):
        about = ast.get_docstring(ast.parse(source(name).read_bytes())) or "\n"
        print(f"{name:24} {about.splitlines()[0]}")
