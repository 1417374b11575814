"""`dqn ablate`: named sweeps, each of which puts one claim to the test."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from pydantic.dataclasses import dataclass

from common.lab import programs
from common.lab.sweeps.sweep import Arms, Conclude, SweepOptions, compare_arms, sweep
from common.program.errors import unknown
from common.program.flags import Parser, checked
from common.program.settings import Positive


class Study(NamedTuple):
    claim: str
    program: str
    seeds: int
    steps: int | None  # None for the program's own
    arms: Arms
    conclude: Conclude = compare_arms
    keep_checkpoints: bool = True
    first_seed: int = 0


REPLAY_CLAIM = "Replay matters more than the target network."
REPLAY_ARMS: Arms = {
    "both": {},
    "replay only": {"target_network": False},
    "target only": {"replay": False},
    "neither": {"replay": False, "target_network": False},
}


def studies() -> dict[str, Study]:
    return {point.name: point.load() for point in entry_points(group="dqn.studies")}


def our_scores(study: str) -> Path:
    """The scores.csv that the study gave us, which ships with the package."""
    module = entry_points(group="dqn.studies")[study].module
    return programs.source(module).with_name("scores") / f"{study}.csv"


@dataclass(frozen=True)
class AblateOptions(SweepOptions):
    steps: Positive | None = None
    """Steps for every run, in place of the study's own."""


def ablate_command(arguments: list[str]) -> None:
    known = studies()
    listed = [f"  {name:20} {s.claim} ({len(s.arms) * s.seeds} runs)" for name, s in known.items()]
    parser = Parser("dqn ablate", "\n".join(["Put a claim to the test:", *listed]), AblateOptions)
    parser.add_argument("study", metavar="STUDY")
    typed = parser.values(arguments)
    name = typed["study"].lower()
    if name not in known:
        raise unknown("study", typed["study"], known)
    study = known[name]
    options = checked(AblateOptions, {"seeds": study.seeds} | typed)
    print(f"Claim: {study.claim}\n")
    base = {"seed": study.first_seed}
    if steps := options.steps or study.steps:
        base["steps"] = steps
    found, out = programs.find(study.program), options.out or Path("runs", name)
    sweep(found, base, study.arms, options, out, study.conclude, study.keep_checkpoints)
