import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

from common.lab.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Result(NamedTuple):
    code: int
    out: str
    err: str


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
