"""Puts the figures and the findings on one HTML page that needs nothing else."""

import base64
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader
from matplotlib.figure import Figure
from pydantic.dataclasses import dataclass

from common.lab.comparison import summary
from common.lab.evaluation import AGENT
from common.lab.report.curves import CLOCKS, MEASURES, curve, normal_band
from common.lab.report.diagnosis import diagnose, verdict
from common.lab.report.figures import Exhibit, image_bytes
from common.lab.report.runs import grouped, read_runs
from common.lab.runs.data import RunData
from common.lab.runs.storage import replacing
from common.lab.watching.drawing import side_by_side, stages
from common.lab.watching.gif import gif_bytes
from common.program.errors import UsageError
from common.program.flags import Parser, checked
from common.program.settings import Options

STAGE_STEPS = 300
FEW = 6  # runs, each of which is played for its verdict, and listed in the open


@dataclass(frozen=True)
class ReportOptions(Options):
    out: Path | None = None
    """The page to write. Unless given, it is report.html in the folder, or here for several."""
    figures: Path | None = None
    """Also write each figure into this folder, as PDF and PNG, for slides and papers."""
    code: str | None = None
    """Your own .py file or module, if the run needs it. Without it there are only curves."""


def exhibits(run: RunData) -> list[Exhibit]:
    """What the run's agent has learned, as its problem's own `pictures.py` shows it."""
    if not (run.task and run.folder.weights_file.exists()):
        return []
    return [*progress(run), *run.task.pictures(run, run.agent)]


def progress(run: RunData) -> Iterator[Exhibit]:
    games = stages(run.folder)
    first = next(iter(games.values()), None)
    if first and np.ptp(first.env.render()):  # an environment need not draw anything
        caption = (
            "The start of the same game, played with the weights from three points of the run."
        )
        gif = gif_bytes(islice(side_by_side(games), STAGE_STEPS), first.steps_a_second)
        yield Exhibit("Early, middle and late", caption, gif)


def write_figures(folder: Path, pictures: dict[str, Figure | bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for title, picture in pictures.items():
        name = "-".join(re.findall(r"[^\W_]+", title.lower()))
        for kind in ["gif"] if isinstance(picture, bytes) else ["pdf", "png"]:
            with replacing(folder / f"{name}.{kind}") as file:
                file.write(image_bytes(picture, dpi=250, kind=kind))


def data_url(picture: Figure | bytes) -> str:
    kind = "gif" if isinstance(picture, bytes) else "png"
    return f"data:image/{kind};base64,{base64.b64encode(image_bytes(picture)).decode()}"


def curves(runs: list[RunData]) -> dict[str, Figure]:
    logged = [m for m in MEASURES if any(np.isfinite(run.episodes[m]).any() for run in runs)]
    if "random_share" in logged:  # which says what epsilon comes to
        logged.remove("epsilon")
    return {f"{m} by {c}": curve(runs, m, c) for m in logged for c in CLOCKS}


def stored_scores(runs: list[RunData]) -> dict[str, list[float]]:
    """By group, the scores that a sweep has stored for these runs."""
    scores = {
        label: [score["mean"] for run in group if (score := run.folder.read_score())]
        for label, group in grouped(runs).items()
    }
    return {label: means for label, means in scores.items() if means}


def write_report(
    runs: list[RunData],
    out: Path,
    arms: dict[str, list[float]] | None = None,
    figures: Path | None = None,
) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.filters["data_url"] = data_url
    few, arms = len(runs) <= FEW, arms or stored_scores(runs)
    judged = [(run, verdict(run, play=few), list(diagnose(run))) for run in runs]
    drawn, shown = curves(runs), exhibits(runs[0])
    page = templates.get_template("page.html").render(
        runs=runs,
        few=few,
        judged=judged,
        troubled=sum(bool(faults) or "no better than" in text for _, text, faults in judged),
        table=summary(arms) if arms and runs[1:] else None,
        groups=grouped(runs),
        has_band=any(map(normal_band, runs)),
        curves=drawn,
        exhibits=shown,
    )
    with replacing(out) as file:
        file.write(page.encode(errors="replace"))
    if figures:
        write_figures(figures, {**drawn, **{exhibit.title: exhibit.picture for exhibit in shown}})


def report_command(arguments: list[str]) -> None:
    """Write one HTML page about one or more runs: how they went, and what was learned."""
    parser = Parser("dqn report", report_command.__doc__, ReportOptions)
    parser.add_argument("agents", metavar="DIR", nargs="+", help=f"{AGENT['AGENT']}; or a sweep")
    typed = parser.values(arguments)
    first, *others = map(Path, typed["agents"])
    home = first if first.is_dir() and not others else Path()
    options = checked(ReportOptions, typed)
    out = options.out or home / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out {out} should end in .html")
    write_report(read_runs(typed["agents"], options.code), out, figures=options.figures)
    print(f"Open {out}")
