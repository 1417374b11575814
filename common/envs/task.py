"""All that the lab needs to know of a problem. A program gives it one with `task(settings)`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym

from common.envs.spaces import checked
from common.program.errors import unknown

type Env = gym.Env[Any, Any]
type FrameSkip = int | tuple[int, int]  # a pair is a half-open range to draw from, as in Gymnasium


class Protocol(NamedTuple):
    """The rules under which agents are scored. Game i starts with `reset(seed=i)`, and must end."""

    name: str
    rules: str  # in words
    games: int
    make_env: Callable[[], Env]
    make_drawn_env: Callable[[], Env] | None = None  # for pictures, if being able to draw is slow


@dataclass(frozen=True)
class Task:
    name: str
    action_names: Sequence[str]
    observation_space: gym.Space[Any]
    protocols: Sequence[Protocol]  # the first is the usual one
    references: Mapping[str, float] = field(default_factory=dict)  # scores, such as "random"
    references_note: str = ""  # where they come from
    pictures: Callable[..., Iterable[Any]] = lambda run, agent: ()  # for the report
    actions: Sequence[Any] = ()  # what the environment calls them, unless that is 0, 1, 2, ...
    make_env_for_people: Callable[[], Env] | None = None  # where the protocol's would not be fair
    take_note: Callable[[Any], Any] = lambda game: None  # before each step, for the pictures
    # Others' learning curves for this program, for the report: by label, the score at each step.
    published_curves: Mapping[str, Mapping[float, float]] = field(default_factory=dict)

    # How this program plays and learns it.
    frame_skip: FrameSkip = 1
    max_pool: bool = False
    gamma: float = 1.0
    largest_reward: float = 1.0  # in size, as the agent learns from it
    memory_bytes: float = 0  # the RAM that the replay memory will fill
    # From a step's points and whether it lost a life, to its reward and whether it is terminal.
    learning_signal: Callable[[float, bool], tuple[float, bool]] = lambda points, _: (points, False)

    def checked(self, observation: Any) -> Any:
        return checked(self.observation_space, observation, "pass it as the environment gave it")

    def protocol(self, name: str | None = None) -> Protocol:
        by_name = {protocol.name: protocol for protocol in self.protocols}
        if name and name not in by_name:
            raise unknown(f"{self.name} protocol", name, by_name)
        return by_name[name] if name else self.protocols[0]
