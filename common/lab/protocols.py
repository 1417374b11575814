"""The rules under which agents are scored."""

from typing import NamedTuple

from common.errors import UsageError
from common.player import MOUNTAIN_CAR


class Protocol(NamedTuple):
    name: str
    rules: str
    games: int = 30
    epsilon: float = 0.0
    sticky: float = 0.0
    noops: int = 0
    frame_limit: int = 0


NATURE = Protocol(
    "nature",
    "up to 30 no-ops, epsilon 0.05, 18,000 frames at most, no sticky actions",
    epsilon=0.05,
    noops=30,
    frame_limit=18_000,
)
STICKY = Protocol(
    "sticky",
    "sticky actions 0.25, epsilon 0.001, 108,000 frames at most",
    epsilon=0.001,
    sticky=0.25,
    frame_limit=108_000,
)
GREEDY = Protocol(MOUNTAIN_CAR, "greedy, MountainCar-v0, 200 steps at most", games=100)


def protocol_for(game: str, name: str | None = None) -> Protocol:
    if game != MOUNTAIN_CAR:
        return {"nature": NATURE, "sticky": STICKY}[name or "nature"]
    if name:
        raise UsageError(f"--protocol {name} is for Atari games; leave it out for MountainCar")
    return GREEDY
