"""Puts the figures and the findings on one HTML page that needs nothing else."""

import base64
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader
from matplotlib.figure import Figure
from pydantic.dataclasses import dataclass

from common.lab.evaluation import AGENT
from common.lab.report.curves import CLOCKS, MEASURES, curve, normal_band
from common.lab.report.diagnosis import diagnose
from common.lab.report.figures import Exhibit, image_bytes
from common.lab.report.runs import RunData, grouped, read_runs
from common.lab.runs.agents import load_agent
from common.lab.runs.storage import replacing
from common.program.errors import UsageError
from common.program.flags import Parser, checked
from common.program.settings import Options


@dataclass(frozen=True)
class ReportOptions(Options):
    out: Path | None = None
    """The page to write. Unless given, it is report.html in the folder, or here for several."""


def exhibits(run: RunData) -> list[Exhibit]:
    """What the run's agent has learned, as its problem's own `pictures.py` shows it."""
    if not run.folder.weights_file.exists():
        return []
    agent = load_agent(run.folder.path)
    return list(agent.task.pictures(run, agent))


def data_url(picture: Figure | bytes) -> str:
    kind = "gif" if isinstance(picture, bytes) else "png"
    return f"data:image/{kind};base64,{base64.b64encode(image_bytes(picture)).decode()}"


def write_report(runs: list[RunData], out: Path) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.filters["data_url"] = data_url
    templates.filters["diagnose"] = lambda run: list(diagnose(run))
    logged = [m for m in MEASURES if any(np.isfinite(run.episodes[m]).any() for run in runs)]
    with replacing(out) as file:
        page = templates.get_template("page.html").render(
            runs=runs,
            groups=grouped(runs),
            has_band=any(map(normal_band, runs)),
            curves={f"{m} by {c}": curve(runs, m, c) for m in logged for c in CLOCKS},
            exhibits=exhibits(runs[0]),
        )
        file.write(page.encode(errors="replace"))


def report_command(arguments: list[str]) -> None:
    """Write one HTML page about one or more runs: how they went, and what was learned."""
    parser = Parser("dqn report", report_command.__doc__, ReportOptions)
    parser.add_argument("agents", metavar="DIR", nargs="+", help=f"{AGENT['AGENT']}; or a sweep")
    typed = parser.values(arguments)
    first, *others = map(Path, typed["agents"])
    home = first if first.is_dir() and not others else Path()
    out = checked(ReportOptions, typed).out or home / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out {out} should end in .html")
    write_report(read_runs(typed["agents"]), out)
    print(f"Open {out}")
