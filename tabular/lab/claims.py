"""What the Deep Q-Learning article prints and says about the table."""

import json
from collections.abc import Iterator
from pathlib import Path

from common.claims import Claim, compare_runs, run_quietly, same, verdict, wrong
from common.events import Episode, Tally
from tabular import q_learning

ARTICLE_STEPS = [25282, 24729, 4660, 2035, 1574, 6564, 4626, 7693, 1055, 2014]


def reference_steps() -> dict[int, list[int]]:
    """The old stack's runs: the steps of each episode, by seed."""
    runs = json.loads(Path(__file__).with_name("reference_runs.json").read_bytes())
    return {int(seed): steps for seed, steps in runs["steps"].items()}


def reference_totals() -> list[int]:
    return [sum(steps) for steps in reference_steps().values()]


def ten_episodes(seed: int) -> list[Episode]:
    settings = q_learning.Settings(seed=seed)
    return run_quietly(q_learning.train(q_learning.build(settings), settings, Tally()))[0]


def total_steps(seed: int) -> int:
    return sum(episode.steps for episode in ten_episodes(seed))


def claims(seeds: int | None) -> Iterator[Claim]:
    episodes = ten_episodes(seed=0)
    yield same("Table: steps in the ten episodes", ARTICLE_STEPS, [e.steps for e in episodes])
    yield Claim(
        "Table: total reward of an episode",
        "0",
        f"minus its steps: {episodes[0].score:g}, {episodes[1].score:g}, ...",
        verdict(all(e.score == -e.steps for e in episodes), wrong(5)),
    )
    if seeds:
        yield compare_runs("Table: total steps over seeds", total_steps, seeds, reference_totals())
