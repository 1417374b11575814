import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

from common.lab.cli import main

# For all the tests, since the first that draws fixes the driver for those after it.
os.environ["SDL_VIDEODRIVER"] = "dummy"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Result(NamedTuple):
    code: int
    out: str
    err: str


def outcome(path):
    """A run's weights and its log, without the timing."""
    rows = [line.split(",") for line in Path(path, "episodes.csv").read_text().splitlines()]
    return Path(path, "weights.npz").read_bytes(), [row[:2] + row[3:] for row in rows]


def assert_refused(result, *words):
    assert result.code != 0 and result.out == ""
    assert result.err.count("\n") == 1, result.err
    assert all(word in result.err for word in words), result.err


@pytest.fixture
def reference():
    return lambda name: dict(np.load(Path(__file__).parent / "reference" / f"{name}.npz"))


@pytest.fixture
def dqn(capsys, monkeypatch, tmp_path):
    """Runs the `dqn` command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        monkeypatch.setattr(sys, "argv", ["dqn", *command.split(), *map(str, arguments)])
        capsys.readouterr()
        try:
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code
        return Result(code, *capsys.readouterr())

    return run
