"""Two faults of ale-py that every Atari environment here must avoid."""

from contextlib import chdir

import ale_py
from ale_py import roms

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)

SHORTEST_COUNTER = 10_000


def load_rom(ale: ale_py.ALEInterface, game: str) -> None:
    # On Windows ALE cannot open a path that is not ASCII, so it is given the bare name.
    rom = roms.get_rom_path(game)
    assert rom
    with chdir(rom.parent):
        ale.loadROM(rom.name)


class ScoreCounter:
    """A game's counter wraps around, as from 999,950 to 0, which ALE gives as a reward of -999,950.

    A true penalty never takes nearly all the points from a counter that is nearly full.
    """

    def __init__(self) -> None:
        self.shown = 0.0

    def true_points(self, reward: float) -> float:
        before, self.shown = self.shown, self.shown + reward
        if reward < 0 <= self.shown:
            wraps_at = max(10 ** len(str(int(before))), SHORTEST_COUNTER)
            if -reward >= 0.8 * wraps_at:
                return reward + wraps_at
        return reward
