"""The environments, and `Task`, which is all that the lab knows of one."""

from common.envs.old_gym import OldMountainCar

__all__ = ["OldMountainCar"]
