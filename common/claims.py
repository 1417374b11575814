"""A statement of the articles, what we get, and the verdict on it."""

import io
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np

from common.events import Episode, Events, Tally
from common.program.machine import cores

EXACT, WITHIN, FAILED = "exact", "within the old stack's spread", "FAILED"
SIGNIFICANCE = 0.01


class Claim(NamedTuple):
    claim: str
    article: str
    ours: str
    verdict: str


def verdict(holds: bool | np.bool_, then: str = EXACT) -> str:
    return then if holds else FAILED


def wrong(erratum: int) -> str:
    return f"the article is wrong (erratum {erratum})"


def same(claim: str, article: object, ours: object) -> Claim:
    return Claim(claim, str(article), str(ours), verdict(article == ours))


def run_quietly(events: Events, budget: float = np.inf) -> tuple[list[Episode], int]:
    """The episodes that a program finishes within the budget, and the steps that it takes."""
    tally = Tally()
    with redirect_stdout(io.StringIO()):
        episodes = [e for e in tally.follow(events, budget) if isinstance(e, Episode)]
    return episodes, tally.total_steps


def compare_runs(claim: str, total_of: Callable[[int], int], seeds: int, old: list[int]) -> Claim:
    """Do our runs' total steps come from the same distribution as the old stack's?"""
    from scipy.stats import ks_2samp  # slow to import, and only --seeds needs it

    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as pool:
        totals = list(pool.map(total_of, range(seeds)))
    p = ks_2samp(totals, old).pvalue
    article = f"reference data: median {np.median(old):,.0f} of {np.size(old)} runs"
    ours = (
        f"median {np.median(totals):,.0f} of {seeds} runs; "
        f"Kolmogorov-Smirnov p = {p:.2f} (fails below {SIGNIFICANCE})"
    )
    return Claim(claim, article, ours, verdict(p >= SIGNIFICANCE, WITHIN))
