"""What makes a module a program that learns, and how `python -m` runs one."""

import sys
from collections.abc import Mapping
from typing import Any, Protocol, cast

import numpy as np
import psutil
from pydantic.dataclasses import dataclass

from common.errors import UsageError, clean_exit, note
from common.events import Episode, Events, Step, Tally
from common.flags import Parser, checked
from common.player import Player
from common.settings import Options, TrainingSettings
from common.state import State
from common.window import Window

Weights = Mapping[str, np.ndarray]


class Model(Protocol):
    """Whatever holds the Q function: a TensorFlow session, or a table."""

    device: str

    def get_weights(self) -> Weights: ...
    def serialized_graph(self) -> bytes: ...


class Learner(Protocol):
    @property
    def model(self) -> Model: ...
    def get_state(self) -> State: ...
    def set_state(self, state: State) -> None: ...


class Program(Protocol):
    """The four names that a program's module defines."""

    Settings: type[TrainingSettings]

    def build(self, settings: Any) -> Learner: ...
    def train(self, learner: Any, settings: Any, start: Tally) -> Events: ...
    def player(self, settings: Any, weights: Weights) -> Player: ...


@dataclass(frozen=True)
class Display(Options):
    render: bool = False
    """Show the game in a window, at no more than 60 steps a second."""


def prepare(program: Program, settings: TrainingSettings) -> Learner:
    """Build the program's learner, if its replay memory will fit."""
    needed, free = settings.memory_bytes(), psutil.virtual_memory().available
    if needed > free:
        raise UsageError(
            f"the replay memory would grow to {needed / 1e9:.1f} GB, but {free / 1e9:.1f} GB "
            "of RAM is free; lower --memory-size"
        )
    learner = program.build(settings)
    if warning := settings.warning():
        note(warning)
    return learner


def parser_for(module_name: str, *options: type[Options]) -> Parser:
    module = sys.modules[module_name]
    name = module.__spec__.name if module.__spec__ else module_name
    return Parser(f"python -m {name}", module.__doc__, *options)


def show(events: Events, window: Window | None) -> None:
    """Print each episode's line, and draw each step."""
    for event in events:
        if isinstance(event, Episode) and event.line:
            print(event.line, flush=True)
        elif window and isinstance(event, Step) and not window.show(event.render()):
            return


@clean_exit()
def main(module_name: str) -> None:
    """Train the program with the settings on the command line. Nothing is written to disk."""
    program = cast(Program, sys.modules[module_name])
    typed = parser_for(module_name, program.Settings, Display).values()
    settings = checked(program.Settings, typed)
    window = Window() if checked(Display, typed).render else None
    learner, tally = prepare(program, settings), Tally()
    note(f"device: {learner.model.device}")
    show(tally.follow(program.train(learner, settings, Tally()), settings.budget), window)
