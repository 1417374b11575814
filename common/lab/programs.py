"""Finds a program: one of ours, the user's own file, or the recipe for any environment."""

import ast
import sys
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache, cached_property
from importlib.metadata import EntryPoints, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from common.lab import fingerprints, user_code
from common.lab.user_code import Code
from common.program.errors import UsageError, UserError, note, unknown
from common.program.flags import Parser, parse, quoted
from common.program.main import Program
from common.program.settings import Options

GROUP = "dqn.programs"  # of the entry points in setup.cfg
ANY_ENV = "common.tuned.any_env"


@dataclass(frozen=True)
class Found:
    name: str  # as a run folder stores it
    module: Program
    ours: str  # the module of ours that does the work
    code: str | None = None  # the fingerprint of the user's code
    game: str | None = None  # if the user named a game, and not the program that learns it

    def with_game(self, values: dict[str, Any]) -> dict[str, Any]:
        if self.game and "game" in values:
            raise UsageError(f"{self.game} is already the game; to choose, name {self.name}")
        return values | {"game": self.game} if self.game else values

    @cached_property
    def source(self) -> str:
        """The fingerprint of our code that decides what a run computes."""
        file = source(self.ours)
        root = file.parents[self.ours.count(".") + (file.stem == "__init__")]
        # Once we are installed, every library is under that root too.
        packages = {"common", *(program.module.partition(".")[0] for program in listed())}
        followed = rf"(?!common\.(lab|program)\b)({'|'.join(packages)})\b"
        return fingerprints.of_source(fingerprints.with_imports(file, root, followed))


class NeedsCode(UsageError):
    pass


@cache
def _listed(_path: tuple[str, ...]) -> EntryPoints:
    """Reading every package's metadata is slow, above all on Windows."""
    return entry_points(group=GROUP)


def listed() -> EntryPoints:
    return _listed(tuple(sys.path))


def names() -> list[str]:
    return sorted(listed().names)


def load(name: str) -> Program:
    program = listed()[name].load()
    if not hasattr(program, "train"):
        raise UsageError(f"{name} has nothing to train; run `python -m {name}`")
    return program


def find(what: Code, code: Code | None = None) -> Found:
    """What the user has named: a program, a .py file, a game, an environment or a function."""
    if is_program(what):  # put together in Python, as in a notebook
        parts = [getattr(what, f.name) for f in fields(what)] if is_dataclass(what) else what
        return Found("program", cast(Program, what), ANY_ENV, fingerprints.of_object(parts))
    if callable(what):
        name = getattr(what, "__name__", "make_env").strip("<>")
        return any_env(f"{name}()", what, fingerprints.of_object(what))
    if user_code.is_file(what):
        return users_program(Path(what).name, what)
    if (name := str(what).strip().lower()) in names():
        return Found(name, load(name), listed()[name].module)
    return (None if code else for_game(name)) or registered(str(what).strip(), code)


def for_game(typed: str) -> Found | None:
    """The program that knows a game of this name. Blackjack, say, is still Gymnasium's."""
    from common.envs.gymnasium_env import find_id, is_atari

    if (spec := find_id(typed)) and not is_atari(spec):
        return None
    for program in entry_points(group="dqn.games"):
        if game := program.load()(typed):
            return replace(find(program.name), game=game)
    return None


def stored(name: str, needs_code: bool, code: Code | None, folder: str) -> Found:
    """The program that a run folder names. Only the user's `code` is ever run."""
    if name in names():
        return find(name)
    if code and (callable(code) or is_program(code)):
        return replace(find(code), name=name)
    if isinstance(code, str | Path) and user_code.is_file(name):
        return users_program(name, code)
    if code and name.endswith("()"):
        users = user_code.load(code)
        if callable(function := getattr(users.module, name.removesuffix("()"), None)):
            return any_env(name, function, fingerprints.of_object(function))
    try:
        return registered(name, code)
    except UsageError as error:
        if not needs_code or type(error) is not UsageError:
            raise UserError(f"{folder}/settings.json: {error}") from None
    raise NeedsCode(f"{folder} needs the code of {name!r}; if you trust it, add --code FILE.py")


def is_program(thing: object) -> bool:
    return all(hasattr(thing, name) for name in ("Settings", "build", "train", "task", "player"))


def users_program(name: str, code: str | Path) -> Found:
    users = user_code.load(code)
    program: Any = getattr(users.module, "program", users.module)
    if not is_program(program):
        cure = f"`dqn new` writes one. For an environment in it: dqn train ITS-ID --code {code}"
        raise UsageError(f"{code} defines no program; {cure}")
    return Found(name, program, ANY_ENV, users.fingerprint)


def registered(typed: str, code: Code | None) -> Found:
    from common.envs.gymnasium_env import find_id, made_by_user

    fingerprint = user_code.load(code).fingerprint if code and not callable(code) else None
    if not (spec := find_id(typed)):
        from gymnasium import registry

        cure = "see `dqn list`, or give a Gymnasium id, with --code FILE.py if it is your own"
        raise unknown("program or environment", typed, [*names(), *registry], cure)
    if maker := made_by_user(spec):  # registered in this script or notebook
        fingerprint = fingerprint or fingerprints.of_object(
            [maker, spec.kwargs, spec.max_episode_steps]
        )
    return any_env(spec.id, spec.id, fingerprint)


def any_env(name: str, env: Any, fingerprint: str | None) -> Found:
    from common.tuned.any_env import AnyEnvironment  # this imports TensorFlow

    return Found(name, AnyEnvironment(env), ANY_ENV, fingerprint)


def named_first(command: str, arguments: list[str]) -> tuple[Found, str | None, list[str]]:
    """Split off the program, which decides what the other arguments may be, and the user's code."""
    parser = Parser(command, f"`{command} PROGRAM --help` lists the program's flags.")
    kinds = "one from `dqn list`, an Atari game, a Gymnasium id such as CartPole-v1, or a .py file"
    parser.add_argument("program", metavar="PROGRAM", help=kinds)
    name = parser.values(arguments[:1])["program"]
    early = Parser(command, None)
    early.add_argument("--code")
    code = early.parse_known_args([a for a in arguments if a not in ("-h", "--help")])[0].code
    return find(name, code), name if user_code.is_file(name) else code, arguments[1:]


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
    note("`dqn train` also takes an Atari game, a Gymnasium id, or a file from `dqn new`.")


def new_command(arguments: list[str]) -> None:
    """Write a short working program, for you to change."""
    _, typed = parse("dqn new", new_command.__doc__, Options, arguments, FILE="such as my_dqn.py")
    file = Path(typed if user_code.is_file(typed) else f"{typed}.py")
    text = Path(__file__).with_name("template.py").read_text("utf-8")
    try:
        with file.open("x", encoding="utf-8") as out:
            out.write(
                text.replace("my_dqn.py", file.name if file.stem.isidentifier() else "FILE.py")
            )
    except FileExistsError:
        raise UsageError(f"{file} already exists; give another name") from None
    print(f"Wrote {file}.\nNext: dqn train {quoted(str(file))}")
