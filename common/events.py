"""What a training loop yields. Printing, logging, saving and stopping happen outside the loop."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from common.program.errors import UserError
from common.program.state import Resumable


class Diverged(UserError):
    """The loss or the weights are no longer numbers."""


class Step(NamedTuple):
    """The agent is about to act. This stands where the listings call `env.render()`."""

    render: Callable[[], Any]
    epsilon: float  # as the program counts it
    games: int = 1  # that take this step together
    random_share: float | None = None  # of the steps, where that is not epsilon


class Update(NamedTuple):
    """The agent has learned from one batch."""

    loss: float
    mean_q: float


class Episode(NamedTuple):
    """A whole game has ended. `line` is what the program prints about it."""

    score: float
    steps: int
    line: str


class SavePoint:
    """The agent now holds all that the loop needs to start again from here."""


Event = Step | Update | Episode | SavePoint
Events = Generator[Event]


@dataclass
class Tally(Resumable):
    """How far a run has come. A loop reads it once, to know where to begin."""

    episodes: int = 0
    total_steps: int = 0

    remembered = ("episodes", "total_steps")

    def follow(self, events: Events, budget: float) -> Events:
        """Count the events and pass them on, until `budget` steps are spent."""
        with closing(events):
            for event in events:
                spent = self.total_steps >= budget
                if isinstance(event, Step):
                    if spent:
                        return
                    self.total_steps += event.games
                elif isinstance(event, Episode):
                    self.episodes += 1
                elif isinstance(event, Update) and not math.isfinite(event.loss):
                    raise self.diverged(f"the loss became {event.loss}")
                yield event
                if spent and isinstance(event, SavePoint):
                    return

    def diverged(self, symptom: str) -> UserError:
        return Diverged(f"{symptom} at step {self.total_steps:,}; try a lower --learning-rate")
