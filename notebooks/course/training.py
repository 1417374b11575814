"""`dqn train` from a notebook, with a curve that grows as the agent learns."""

import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any

from IPython.display import display

from common.lab.report.curves import curve
from common.lab.report.runs import RunData, read_run
from common.lab.sweeps.sweep import plan
from common.program.errors import UserError
from course.showing import image

REDRAW_SECONDS = 4


def train(program: str, live: bool = True, seed: int = 0, **settings: Any) -> RunData:
    """Train in a folder under runs/. The same call again resumes the run, or reads it if done."""
    label = ",".join([program, *(f"{name}={value}" for name, value in settings.items())])
    (folder,) = plan(program, {"seed": seed}, {label: settings}, 1, Path("runs"))
    chart = display(image(curve([read_run(folder)])), display_id=True) if live else None
    command = [sys.executable, "-m", "common.lab", "resume", str(folder)]
    with Popen(command, stdout=DEVNULL, stderr=PIPE, text=True, errors="replace") as process:
        try:
            while process.returncode is None:
                with suppress(TimeoutExpired):
                    _, notes = process.communicate(timeout=REDRAW_SECONDS)
                if chart:
                    chart.update(image(curve([read_run(folder)])))
        finally:  # after an interrupt, let the run save itself
            if process.poll() is None:
                process.terminate()
                process.communicate()
    if process.returncode:
        raise UserError(notes.strip().rpartition("\n")[2])
    return read_run(folder)
