"""Checks an answer as soon as its cell is run, and gives the hint that fits the mistake."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from course.language import translated
from course.trials import CAUSES, TRIALS
from course.variations import results

RIGHT, UNTRIED, WRONG = "✓ Right.", "✎ Your turn: write your answer above.", "✗ Not yet."
ONLY_ONCE = (
    "It is right on our first example, but not on others. Try other sizes and signs. "
    "Check each index and each edge, and that no number is written into it."
)
EXPECTED, CHECK_SEED = Path(__file__).with_name("expected.json"), 0


def same(result: Any, expected: Any) -> bool:
    try:
        values = np.asarray(result, float)
    except TypeError, ValueError:
        return False
    return values.shape == np.shape(expected) and np.allclose(values, expected, atol=1e-3)


def holds(name: str, answer: Any, seed: int, expected: list[Any]) -> bool:
    """Whether the answer gives what the solution gives, on this seed's random inputs."""
    return all(map(same, results(name, answer, seed), expected, strict=True))


def wrong(*reasons: str) -> str:
    return " ".join(map(translated, [WRONG, *reasons]))


def verdict(answer: Any) -> str:
    if (name := getattr(answer, "__name__", "")) not in TRIALS:
        return wrong("No exercise has this name; give it back its own.")
    trial = TRIALS[name]
    try:
        result = trial.run(answer)
        if same(result, trial.right):
            always = holds(name, answer, CHECK_SEED, json.loads(EXPECTED.read_bytes())[name])
            return translated(RIGHT) if always else wrong(ONLY_ONCE)
    except NotImplementedError:
        return translated(UNTRIED)
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        return wrong(
            "It raised", f"{type(error).__name__}: {first_line}\n{translated(trial.nudge)}"
        )
    if result is None or (isinstance(result, list) and all(item is None for item in result)):
        return wrong("It returned nothing. Is a `return` missing?")
    fitting = [hint for hint, symptom in trial.mistakes.items() if same(result, symptom)]
    return wrong(fitting[0] if fitting else trial.nudge)


def check[T](answer: T) -> T:
    """Put `@check` above an exercise's function or class. Its name says which exercise it is."""
    # Python binds the name only after this returns, and a recursive answer needs it now.
    sys._getframe(1).f_globals[getattr(answer, "__name__", "_")] = answer
    print(verdict(answer))
    return answer


def diagnosis(cause: str) -> None:
    """Check the answer to the mystery run of notebook 4."""
    if not cause.strip():
        print(translated(UNTRIED))
    elif found := CAUSES.get(cause.strip().upper()):
        print(*map(translated, [RIGHT if found.right else WRONG, found.why]))
    else:
        print(wrong("Answer with one of these letters:", ", ".join(CAUSES)))
