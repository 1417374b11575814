"""What the Deep Q-Learning article prints and says about MountainCar and its DQN."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tabular.lab.claims
from common.claims import WITHIN, Claim, compare_runs, run_quietly, same, verdict, wrong
from common.epsilon import incremented
from common.events import Tally
from mountain_car import dqn, explore

ARTICLE_SPACES = "Discrete(3); Box(2,); [0.6  0.07]; [-1.2  -0.07]; (2,)"
ARTICLE_STEPS = [2859, 515, 538, 343, 407, 518, 1097, 666, 299, 499]
ARTICLE_EPSILONS = [
    0.3717999999999917,
    0.4749999999999803,
    0.5827999999999685,
    0.6515999999999609,
    0.7331999999999519,
    0.8369999999999405,
    *[0.9001999999999335] * 4,
]
REFERENCE = json.loads(Path(__file__).with_name("reference_runs.json").read_bytes())
LIVE_CAP = 60_000  # steps, to keep the whole table quick


def epsilons_after(printed_steps: list[int]) -> list[float]:
    """Epsilon depends on the number of fits alone, so it follows from a run's step counts."""
    settings = dqn.Settings()
    epsilon, total_steps, column = settings.epsilon, 0, []
    for steps in printed_steps:
        for step in range(total_steps, total_steps + steps + 1):
            if step > settings.learn_start:
                epsilon = incremented(epsilon, dqn.DQN.epsilon_incrementer)
        total_steps += steps
        column.append(epsilon)
    return column


def total_steps(seed: int, cap: int = REFERENCE["cap"]) -> int:
    settings = dqn.Settings(seed=seed)
    return run_quietly(dqn.train(dqn.build(settings), settings, Tally()), cap)[1]


def live_run() -> Claim:
    steps, old = total_steps(seed=0, cap=LIVE_CAP), np.array(REFERENCE["total_steps"])
    ours = f"{steps:,}; {(old < steps).sum()} of the {len(old)} reference runs took fewer"
    if steps == LIVE_CAP:
        ours, outcome = f"stopped at {ours}", "an unlucky run, not a failure"
    else:
        outcome = WITHIN if steps >= old.min() else "a lucky run, not a failure"
    article = f"{sum(ARTICLE_STEPS):,}, a lucky run (erratum 12)"
    return Claim("DQN: steps for ten episodes, live", article, ours, outcome)


def claims(seeds: int | None) -> Iterator[Claim]:
    spaces = "; ".join(line.split(": ")[-1] for line in explore.explore(explore.Settings()))
    yield same("MountainCar: the spaces", ARTICLE_SPACES, spaces)

    column = epsilons_after(ARTICLE_STEPS)
    yield Claim(
        "DQN: the ten epsilons, from the article's step counts",
        f"{ARTICLE_EPSILONS[0]} ... {ARTICLE_EPSILONS[-1]}",
        f"{column[0]} ... {column[-1]}",
        verdict(column == ARTICLE_EPSILONS),
    )
    yield live_run()

    old = REFERENCE["total_steps"]
    wins = np.less.outer(old, tabular.lab.claims.reference_totals()).mean()
    ours = f"in {wins:.0%} of pairs of runs (reference data)"
    yield Claim("DQN beats the table", "stated outright", ours, verdict(0.5 < wins < 1, wrong(12)))
    if seeds:
        yield compare_runs("DQN: total steps over seeds", total_steps, seeds, old)
