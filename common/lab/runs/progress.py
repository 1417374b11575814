"""Progress on standard error: a bar where it can be redrawn, and elsewhere a line now and then."""

import math
import sys
import time

from tqdm import tqdm

from common.lab.runs.log import Log
from common.program.errors import note
from common.program.settings import TrainingSettings

BAR_SECONDS, LINE_SECONDS = 0.25, 10.0


class Progress:
    def __init__(self, log: Log, settings: TrainingSettings, shown: bool) -> None:
        self.log, self.settings = log, settings
        self.first_step, self.first_second = log.tally.total_steps, log.seconds
        self.first_share = self.share()
        on_terminal = shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        layout = "{percentage:3.0f}%|{bar}| {desc}"
        self.bar = tqdm(total=1, bar_format=layout, dynamic_ncols=True, disable=not on_terminal)
        self.interval = BAR_SECONDS if on_terminal else LINE_SECONDS
        self.due = time.monotonic() + (min(self.interval, 1) if shown else math.inf)

    def share(self) -> float:
        return min(1, self.settings.share_done(self.log.tally))

    def text(self) -> str:
        log, share = self.log, self.share()
        seconds = max(log.seconds - self.first_second, 1e-9)
        speed = (log.tally.total_steps - self.first_step) / seconds
        gained = share - self.first_share
        left = tqdm.format_interval(seconds * (1 - share) / gained) if gained else "?"
        score = f"{log.recent_score:.1f}" if log.recent else "-"
        return (
            f"step {log.tally.total_steps:,}, {speed:,.0f} steps/s, score {score}, "
            f"{log.random_share:.0%} at random, {left} left"
        )

    def update(self, now: float) -> None:
        self.due = now + self.interval
        if self.bar.disable:
            note(self.text())
        else:
            self.redraw()

    def redraw(self) -> None:
        self.bar.n = self.share()
        self.bar.set_description_str(self.text())

    def close(self) -> None:
        self.redraw()
        self.bar.close()
