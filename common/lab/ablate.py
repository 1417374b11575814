"""`dqn ablate`: named sweeps, each of which puts one claim to the test."""

from pathlib import Path
from typing import NamedTuple

from pydantic.dataclasses import dataclass

from common.errors import unknown
from common.flags import Parser, checked
from common.lab.sweep import Arms, SweepOptions, sweep
from common.settings import Positive


class Study(NamedTuple):
    claim: str
    program: str
    seeds: int
    steps: int
    arms: Arms


BRIEF = 80_000  # steps of Breakout: about a minute on one core
REPLAY_CLAIM = "Replay matters more than the target network."
REPLAY_ARMS: Arms = {
    "both": {},
    "replay only": {"target_network": False},
    "target only": {"replay": False},
    "neither": {"replay": False, "target_network": False},
}
WITHOUT = {
    "n_step": 1,
    "priority": 0,
    "action_gap": 0,
    "shift": 0,
    **dict.fromkeys(["dueling", "differences", "pool", "bypass", "layer_norm", "life_ends"], False),
}

STUDIES = {
    "replay-breakout": Study(REPLAY_CLAIM, "breakout.tuned", 3, BRIEF, REPLAY_ARMS),
    "replay-mountain-car": Study(REPLAY_CLAIM, "mountain_car.tuned", 10, 1_200_000, REPLAY_ARMS),
    "frames": Study(
        "One frame cannot show motion.",
        "breakout.tuned",
        3,
        BRIEF,
        {f"frames={n}": {"frames": n} for n in (1, 2, 4)},
    ),
    "terminal-case": Study(
        "The MountainCar listing needs a terminal case (erratum 11).",
        "mountain_car.dqn",
        10,
        50_000,
        {"as printed": {}, "mended": {"terminal_mask": True}},
    ),
    "improvements": Study(
        "Each change that breakout.tuned makes is worth having.",
        "breakout.tuned",
        3,
        260_000,  # a whole run, since several changes pay only late
        {"all": {}} | {f"without {name}": {name: off} for name, off in WITHOUT.items()},
    ),
}


def our_scores(study: str) -> Path:
    """The scores.csv that the study gave us, which ships with the package."""
    return Path(__file__).with_name("studies") / f"{study}.csv"


@dataclass(frozen=True)
class AblateOptions(SweepOptions):
    steps: Positive | None = None
    """Steps for every run, in place of the study's own."""


def ablate_command(arguments: list[str]) -> None:
    studies = [f"  {name:20} {s.claim} ({s.seeds} seeds)" for name, s in STUDIES.items()]
    parser = Parser("dqn ablate", "\n".join(["Put a claim to the test:", *studies]), AblateOptions)
    parser.add_argument("study", metavar="STUDY")
    typed = parser.values(arguments)
    name = typed["study"].lower()
    if name not in STUDIES:
        raise unknown("study", typed["study"], STUDIES)
    study = STUDIES[name]
    options = checked(AblateOptions, {"seeds": study.seeds} | typed)
    print(f"Claim: {study.claim}\n")
    base = {"steps": options.steps or study.steps}
    sweep(study.program, base, study.arms, options, options.out or Path("runs", name))
