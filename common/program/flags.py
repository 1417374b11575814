"""Turns a dataclass of settings into command-line flags, and flags into checked settings."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, NoReturn

from pydantic import ValidationError

from common.program.errors import UsageError, unknown
from common.program.settings import Options


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def help_of(options: type[Options], name: str) -> str:
    """A field's docstring. A subclass that only changes the default keeps its parent's."""
    found = (getattr(cls, "__pydantic_fields__", {}).get(name) for cls in options.__mro__)
    docstring = next((field.description for field in found if field and field.description), "")
    return " ".join(docstring.split())


def presets_help(options: type[Options]) -> str:
    sets = [
        f"{name} stands for " + " ".join(f"{flag(key)} {value}" for key, value in values.items())
        for name, values in options.presets.items()
    ]
    return f"A named set of settings, which other flags override: {'; '.join(sets)}"


def checked[T: Options](options: type[T], values: Mapping[str, Any]) -> T:
    """Build `options` from those of `values` that are its fields, on top of any preset."""
    if options.presets and "preset" in values:
        if (name := values["preset"].strip().lower()) not in options.presets:
            raise unknown("preset", values["preset"], options.presets)
        values = {**options.presets[name], **values}
    own = {field.name: values[field.name] for field in fields(options) if field.name in values}
    try:
        return options(**own)
    except ValidationError as errors:
        error = errors.errors()[0]
        name = str(error["loc"][0])
        problem = {
            "value_error": "Input should be a number",
            "string_pattern_mismatch": help_of(options, name),
        }.get(error["type"], error["msg"].replace("Input", "it"))
        raise UsageError(f"{flag(name)} {own[name]!r} is not valid: {problem}") from None


class Parser(argparse.ArgumentParser):
    """Has a flag for each field of the given dataclasses, and fails in one line."""

    def __init__(self, command: str, about: str | None, *options: type[Options]) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(command, description=about, formatter_class=layout, allow_abbrev=False)
        for group in options:
            for field in fields(group):
                text = help_of(group, field.name).replace("%", "%%")
                text += "" if field.default is None else f" (default: {field.default})"
                switch: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
                kind = switch if field.type is bool else {"metavar": "X"}
                self.add_argument(flag(field.name), default=argparse.SUPPRESS, help=text, **kind)
            if group.presets:
                self.add_argument("--preset", default=argparse.SUPPRESS, help=presets_help(group))

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        sys.stdout.flush()  # the help, while a closed pipe can still be caught
        super().exit(status, message)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def values(self, arguments: Sequence[str] | None = None) -> dict[str, Any]:
        """What was typed, by field name."""
        typed, extra = self.parse_known_args(arguments)
        see_help = f"see `{self.prog} --help`"
        if extra and extra[0].startswith("-"):
            raise unknown("flag", extra[0].partition("=")[0], self._option_string_actions, see_help)
        if extra:
            self.error(f"unexpected argument {extra[0]!r}")
        return vars(typed)


def parse[T: Options](
    command: str, about: str | None, options: type[T], arguments: Sequence[str] | None, **first: str
) -> tuple[T, Any]:
    """A command's checked options, and its one other argument, which `first` names and explains."""
    parser = Parser(command, about, options)
    for name, text in first.items():
        parser.add_argument("first", metavar=name, help=text)
    typed = parser.values(arguments)
    return checked(options, typed), typed.get("first")


def quoted(word: str) -> str:
    """As the user's shell needs it. Chinese needs no quotes, but an & or a space does."""
    if re.fullmatch(r"[\w./:-]+", word.replace(os.sep, "/")):
        return word
    return f'"{word}"' if sys.platform == "win32" else shlex.quote(word)
