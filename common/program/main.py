"""What makes a module a program that learns, and how `python -m` runs one."""

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
from pydantic.dataclasses import dataclass

from common.events import Episode, Events, Step, Tally
from common.program.errors import UsageError, clean_exit, note
from common.program.flags import Parser, checked
from common.program.machine import free_memory
from common.program.player import Player
from common.program.settings import Options, TrainingSettings
from common.program.state import State
from common.program.window import Window

if TYPE_CHECKING:
    from common.envs.task import Task

Weights = Mapping[str, np.ndarray]


class Model(Protocol):
    """Whatever holds the Q function: a TensorFlow session, or a table."""

    device: str

    def get_weights(self) -> Weights: ...
    def serialized_graph(self) -> bytes: ...


class Agent(Protocol):
    @property
    def model(self) -> Model: ...
    def get_state(self) -> State: ...
    def set_state(self, state: State) -> None: ...


class Program(Protocol):
    """The five names that a program's module defines."""

    Settings: type[TrainingSettings]

    def build(self, settings: Any) -> Agent: ...
    def train(self, agent: Any, settings: Any, start: Tally) -> Events: ...
    def task(self, settings: Any) -> Task: ...
    def player(self, settings: Any, weights: Weights) -> Player: ...


@dataclass(frozen=True)
class Display(Options):
    render: bool = False
    """Show the game in a window, at no more than 60 steps a second."""


def prepare(program: Program, settings: TrainingSettings) -> Agent:
    """Build the program's agent, if its replay memory will fit."""
    needed, free = program.task(settings).memory_bytes, free_memory()
    if needed > free:
        raise UsageError(
            f"the replay memory would grow to {needed / 1e9:.1f} GB, but {free / 1e9:.1f} GB "
            "of RAM is free; lower --memory-size"
        )
    agent = program.build(settings)
    if warning := settings.warning():
        note(warning)
    return agent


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
def run_demo[T: Options](module_name: str, options: type[T], demo: Callable[[T], object]) -> None:
    """Run a program that learns nothing, with the settings on the command line."""
    demo(checked(options, parser_for(module_name, options).values()))


@clean_exit()
def main(module_name: str) -> None:
    """Train the program with the settings on the command line. Nothing is written to disk."""
    program = cast(Program, sys.modules[module_name])
    typed = parser_for(module_name, program.Settings, Display).values()
    settings = checked(program.Settings, typed)
    window = Window() if checked(Display, typed).render else None
    agent, tally = prepare(program, settings), Tally()
    note(f"device: {agent.model.device}")
    show(tally.follow(program.train(agent, settings, Tally()), settings.budget), window)
