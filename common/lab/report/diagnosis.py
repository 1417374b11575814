"""Names the known ways in which a run fails, when its log shows one."""

from collections.abc import Iterator

import numpy as np

from common.lab.report.runs import RunData


def diagnose(run: RunData) -> Iterator[str]:
    log = run.episodes
    if not len(log):
        yield "No episode has finished yet, so there is nothing to judge."
        return

    # With rewards of size 1 at most, no true value can be beyond 1 + gamma + gamma^2 + ...
    gamma = run.task.gamma
    bound = 1 / (1 - gamma) if gamma < 1 else np.inf
    late_q = run.late_q
    if abs(late_q) > 2 * bound:
        yield (
            f"Q is diverging: its mean is {late_q:.3g}, where rewards of 1 allow {bound:.3g} at "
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

    epsilon = log["epsilon"][-1]
    at_random = 1 - epsilon if epsilon > log["epsilon"][0] else epsilon
    if at_random > 0.5:
        yield (
            f"The agent is still acting at random, in {at_random:.0%} of its steps, so these "
            "scores say little of what it has learned. `dqn eval` shows that."
        )
