"""The studies of `dqn ablate` on MountainCar. setup.cfg gives each its name."""

from common.lab.ablate import REPLAY_ARMS, REPLAY_CLAIM, Study
from common.lab.sweeps.sweep import Arms

replay = Study(REPLAY_CLAIM, "mountain_car.tuned", 10, 1_200_000, REPLAY_ARMS)
TERMINAL_CLAIM = "The MountainCar listing needs a terminal case (erratum 11)."
TERMINAL_ARMS: Arms = {"as printed": {}, "mended": {"terminal_mask": True}}
terminal_case = Study(TERMINAL_CLAIM, "mountain_car.dqn", 10, 50_000, TERMINAL_ARMS)
