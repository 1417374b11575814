"""`common.lab.train`, with a curve that grows as the agent learns."""

import math
import time
from typing import Any

from IPython.display import display

from common.lab import resume
from common.lab.report.curves import curve
from common.lab.runs.data import RunData, read_run
from common.lab.runs.training import plan_run
from course.showing import image

REDRAW_SECONDS = 4


def train(program: Any, live: bool = True, **settings: Any) -> RunData:
    """Train in a folder under runs/. The same call again resumes the run, or reads it if done."""
    folder = plan_run(program, settings.pop("out", None), settings.pop("code", None), settings)
    if not live:
        return resume(folder, progress=False)
    chart, drawn = display(image(curve([read_run(folder)])), display_id=True), time.monotonic()

    def redraw(_: object) -> None:
        nonlocal drawn
        if chart and time.monotonic() - drawn > REDRAW_SECONDS:
            chart.update(image(curve([read_run(folder)])))
            drawn = time.monotonic()

    run = resume(folder, on_episode=redraw, progress=False)
    drawn = -math.inf
    redraw(run)
    return run
