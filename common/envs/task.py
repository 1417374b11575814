"""All that the lab needs to know of a problem. A program gives it one with `task(settings)`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym

from common.program.errors import unknown

type Env = gym.Env[Any, Any]
type FrameSkip = int | tuple[int, int]  # a pair is a half-open range to draw from, as in Gymnasium


class Protocol(NamedTuple):
    """The rules under which agents are scored. Game i starts with `reset(seed=i)`, and must end."""

    name: str
    rules: str  # in words
    games: int
    make_env: Callable[[], Env]


@dataclass(frozen=True)
class Task:
    name: str
    action_names: Sequence[str]
    protocols: Sequence[Protocol]  # the first is the usual one
    references: Mapping[str, float] = field(default_factory=dict)  # scores, such as "random"
    references_note: str = ""  # where they come from
    pictures: Callable[..., Iterable[Any]] = lambda run, agent: ()  # for the report

    # How this program plays and learns it.
    frame_skip: FrameSkip = 1
    max_pool: bool = False
    gamma: float = 1.0
    memory_bytes: float = 0  # the RAM that the replay memory will fill
    # From a step's points and whether it lost a life, to its reward and whether it is terminal.
    learning_signal: Callable[[float, bool], tuple[float, bool]] = lambda points, _: (points, False)

    def protocol(self, name: str | None = None) -> Protocol:
        by_name = {protocol.name: protocol for protocol in self.protocols}
        if name and name not in by_name:
            raise unknown(f"--protocol for {self.name},", name, by_name)
        return by_name[name] if name else self.protocols[0]
