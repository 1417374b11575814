"""Checks an answer as soon as its cell is run, and gives the hint that fits the mistake."""

from typing import Any

import numpy as np

from course.trials import CAUSES, TRIALS

RIGHT, UNTRIED, WRONG = "✓ Right.", "✎ Your turn: write your answer above.", "✗ Not yet."


def same(result: Any, expected: Any) -> bool:
    try:
        values = np.asarray(result, float)
    except TypeError, ValueError:
        return False
    return values.shape == np.shape(expected) and np.allclose(values, expected, atol=1e-3)


def verdict(answer: Any) -> str:
    if answer.__name__ not in TRIALS:
        return f"{WRONG} No exercise is called {answer.__name__}; give it back its name."
    trial = TRIALS[answer.__name__]
    try:
        result = trial.run(answer)
    except NotImplementedError:
        return UNTRIED
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        return f"{WRONG} It raised {type(error).__name__}: {first_line}\n{trial.nudge}"
    if same(result, trial.right):
        return RIGHT
    if result is None or (isinstance(result, list) and all(item is None for item in result)):
        return f"{WRONG} It returned nothing. Is a `return` missing?"
    fitting = [hint for hint, symptom in trial.mistakes.items() if same(result, symptom)]
    return f"{WRONG} {fitting[0] if fitting else trial.nudge}"


def check[T](answer: T) -> T:
    """Put `@check` above an exercise's function or class. Its name says which exercise it is."""
    print(verdict(answer))
    return answer


def diagnosis(cause: str) -> None:
    """Check the answer to the mystery run of notebook 4."""
    if not cause.strip():
        print(UNTRIED)
    elif found := CAUSES.get(cause.strip().upper()):
        print(RIGHT if found.right else WRONG, found.why)
    else:
        print(f"{WRONG} Answer with one of the letters {', '.join(CAUSES)}.")
