"""Writes course/expected.json: what the solutions give on the checks' random inputs."""

import json
from typing import Any

import numpy as np

from course.exercises import CHECK_SEED, EXPECTED
from course.variations import VARIATIONS, results
from solutions import answers


def expected(seed: int) -> dict[str, list[Any]]:
    return {
        name: [
            np.asarray(x, float).round(5).tolist()
            for x in results(name, getattr(answers, name), seed)
        ]
        for name in VARIATIONS
    }


if __name__ == "__main__":
    EXPECTED.write_text(json.dumps(expected(CHECK_SEED), separators=(",", ":")) + "\n")
