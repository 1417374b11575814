"""A first look at MountainCar: its actions and its observations.

Deep Q-Learning article, "Q-Learning算法", first listing.
"""

from pydantic.dataclasses import dataclass

from common.envs.old_gym import OldMountainCar
from common.program.main import run_demo
from common.program.settings import Options, Seed


@dataclass(frozen=True)
class Settings(Options):
    seed: Seed = 0
    """Taken by every program. The spaces do not depend on it."""


def explore(settings: Settings) -> list[str]:
    env = OldMountainCar(settings.seed)
    return [
        # Push left, coast, push right.
        f"Action Set size : {env.action_space}",
        # Position and velocity. Old gym printed a Box as its shape alone.
        f"Observation set shape : Box{env.observation_space.shape}",
        f"Highest state feature value : {env.observation_space.high}",
        f"Lowest state feature value: {env.observation_space.low}",
        f"{env.observation_space.shape}",
    ]


if __name__ == "__main__":
    run_demo(__name__, Settings, lambda settings: print(*explore(settings), sep="\n"))
