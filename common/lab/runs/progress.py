"""Progress on standard error: a bar where it can be redrawn, and elsewhere a line now and then."""

import math
import sys
import time
from collections import deque

from tqdm import tqdm

from common.lab.runs.log import Log
from common.program.errors import note
from common.program.settings import TrainingSettings

BAR_SECONDS, LINE_SECONDS = 0.25, 10.0
WARM_UP_SECONDS = 2.0  # which are not timed, since graphs and emulators are still being made


class Progress:
    def __init__(self, log: Log, settings: TrainingSettings, shown: bool) -> None:
        self.log, self.settings = log, settings
        self.marks = deque([self.mark()])
        self.warm_at: float | None = None
        on_terminal = shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        layout = "{percentage:3.0f}%|{bar}| {desc}"
        self.bar = tqdm(total=1, bar_format=layout, dynamic_ncols=True, disable=not on_terminal)
        self.interval = BAR_SECONDS if on_terminal else LINE_SECONDS
        self.due = time.monotonic() + (WARM_UP_SECONDS if shown else math.inf)

    def share(self) -> float:
        return min(1, self.settings.share_done(self.log.tally))

    def mark(self) -> tuple[float, int, float]:
        return self.log.seconds, self.log.tally.total_steps, self.share()

    def text(self) -> str:
        log, share = self.log, self.share()
        then, steps_then, share_then = self.marks[0]
        seconds = max(log.seconds - then, 1e-9)
        speed, gained = (log.tally.total_steps - steps_then) / seconds, share - share_then
        left = tqdm.format_interval(seconds * (1 - share) / gained) if gained else "?"
        score = f"{log.recent_score:.1f}" if log.recent else "-"
        return (
            f"step {log.tally.total_steps:,}, {speed:,.0f} steps/s, score {score}, "
            f"{log.random_share:.0%} at random, {left} left"
        )

    def update(self, now: float) -> None:
        if self.warm_at is None:
            self.warm_at, self.marks[0] = self.log.seconds, self.mark()
            self.due = now + min(self.interval, WARM_UP_SECONDS)
            return
        # The speed is that of the later half of the time: random play is quicker than learning.
        self.marks.append(self.mark())
        while self.marks[1][0] < (self.warm_at + self.log.seconds) / 2:
            self.marks.popleft()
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
