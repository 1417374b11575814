"""Schedules for epsilon, and for anything else that changes steadily as a run goes on."""

GREEDIEST = 0.9


def incremented(epsilon: float, increment: float) -> float:
    """The first article's epsilon is the chance of the *greedy* action, so it rises.

    Adding up step by step gives its printed values to the last digit, 0.9002 too (erratum 14).
    """
    return epsilon + increment if epsilon < GREEDIEST else epsilon


def linear(start: float, end: float, length: int, step: int) -> float:
    """`start` until step 0, `end` from step `length` on, and a straight line between."""
    return end + (start - end) * min(1.0, max(0.0, 1 - step / length))
