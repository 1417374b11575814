"""A run's verdict in a sentence, and the known ways of failing that its log shows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from common.lab.evaluation import mean_interval, references, rounded
from common.lab.runs.data import RunData
from common.lab.runs.log import RECENT

NEGLIGIBLE = 0.04  # of the way from random play to the next reference score


def score_of(run: RunData, play: bool) -> dict[str, Any] | None:
    """The stored evaluation; or a brief one, if there is time to `play`; or the training games."""
    if stored := run.folder.read_score():
        return stored
    known = dict(run.task.references) if run.task else {}
    if play and run.task and run.folder.weights_file.exists():
        scores, kind = np.array([game.score for game in run.games]), {}
        known = references(run.task, None, len(scores))
    else:
        scores, kind = run.episodes["score"][-RECENT:], {"training": True}
    if not len(scores):
        return None
    result = {"mean": scores.mean(), "interval": mean_interval(scores), "games": len(scores)}
    return result | kind | {"reference": known}


def verdict(run: RunData, play: bool = True) -> str:
    if run.record.diverged_at is not None or is_diverging(run):
        state = "The run diverged"
    else:
        state = "The run finished" if run.record.finished_at else "The run is unfinished"
    if not (result := score_of(run, play)):
        return f"{state}, and has no score yet."
    games = f"its last {result['games']} training" if "training" in result else result["games"]
    scored = f"{state}, and scores {rounded(result['mean'])} over {games} games"
    return f"{scored}: {standing(result)}." if result["reference"] else f"{scored}."


def standing(result: dict[str, Any]) -> str:
    mean, others = result["mean"], dict(result["reference"])
    phrases = []
    if (random := others.pop("random", None)) is not None:
        margin = NEGLIGIBLE * max(0, min(others.values(), default=random) - random)
        if mean <= random + margin:
            phrases.append(f"no better than random ({random:g})")
        elif (result["interval"] or [mean])[0] <= random:
            phrases.append(f"no better than random ({random:g}), as far as so few games can tell")
        else:
            phrases.append(f"better than random ({random:g})")
    for who, score in others.items():
        side = "above" if mean > score else "below" if mean < score else "level with"
        phrases.append(f"{side} {who} ({score:g})")
    return ", ".join(phrases)


def q_bound(run: RunData) -> float:
    """No true value is beyond the largest reward times 1 + gamma + gamma^2 + ..."""
    task = run.task
    return task.largest_reward / (1 - task.gamma) if task and task.gamma < 1 else np.inf


def is_diverging(run: RunData) -> bool:
    return abs(run.late_q) > 2 * q_bound(run)


def diagnose(run: RunData) -> Iterator[str]:
    log, late_q, bound = run.episodes, run.late_q, q_bound(run)
    if (step := run.record.diverged_at) is not None:
        yield f"Its numbers overflowed at step {step:,}. Lower the learning rate."
    if not len(log):
        yield "No episode has finished yet, so the log shows nothing."
        return

    if is_diverging(run):
        yield (
            f"Q is diverging: its mean is {late_q:.3g}, where the rewards allow {bound:.3g} at "
            "most. Lower the learning rate, or copy the target network less often."
        )
    elif abs(late_q / bound + 1) < 0.05:
        # A sound agent with a small discount comes as close to this value, but it does arrive.
        blind = vars(run.settings).get("terminal_mask") is False
        if blind or np.median(log["score"][-30:]) == log["score"].min():
            yield (
                f"Q has collapsed to a constant: its mean is {late_q:.2f}, and {-bound:.3g} is the "
                "value of never arriving. The network knows nothing of the goal"
                + (" (erratum 11)." if blind else ".")
            )

    if len(log) >= 10 and not np.ptp(log["score"]):
        yield (
            f"A reward was never seen: all {len(log):,} episodes scored {log['score'][0]:g}, so "
            "no action looks better than another. Explore more, or for longer."
        )

    if (at_random := log["random_share"][-1]) > 0.5:
        yield (
            f"The agent is still acting at random, in {at_random:.0%} of its steps, so its "
            "training scores say little of what it has learned."
        )
