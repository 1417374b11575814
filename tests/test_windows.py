"""What goes wrong only on Windows. These run everywhere, and under Wine by `make test-windows`."""

import _thread
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from conftest import outcome

from common.lab import train
from common.lab.runs.folder import RunFolder

CORRIDOR = Path(__file__).parent / "programs" / "corridor.py"  # quick, even under Wine


def python(arguments, **options):
    return subprocess.run([sys.executable, *arguments.split()], capture_output=True, **options)


@pytest.mark.parametrize("program", ["breakout.tuned", "breakout.nature_dqn"])
def test_atari_runs_without_a_warning(program, tmp_path):
    """Under Wine, Python and its packages are in a folder with a Chinese name."""
    done = python(f"-m common.lab train {program} --steps 64 --out 小车", cwd=tmp_path)
    notes = [line for line in done.stderr.splitlines() if not line.startswith(b"step ")]
    assert done.returncode == 0 and len(notes) == 1 and notes[0].startswith(b"training"), notes


@pytest.mark.parametrize("command", ["tabular.q_learning", "common.lab train tabular.q_learning"])
def test_help_goes_into_a_pipe_that_cannot_take_chinese(command):
    done = python(f"-m {command} --help", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and b"--seed" in done.stdout, done.stderr


@contextmanager
def held_open(file, monkeypatch):
    """Gives the function that lets go. Other systems are made to refuse as Windows does."""
    replace = os.replace

    def refusing(source, target):
        if Path(target).name == file.name and not handle.closed:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    with file.open("rb") as handle:
        if os.name != "nt":
            monkeypatch.setattr(os, "replace", refusing)
        yield handle.close


@pytest.mark.parametrize("name", ["checkpoint.zip", "weights.npz", "episodes.csv", "settings.json"])
def test_a_file_that_is_held_open_does_not_end_the_run(dqn, monkeypatch, name):
    dqn("train", CORRIDOR, "--out", "unbroken")
    dqn("train", CORRIDOR, "--minutes", "1e-9", "--out", "run")
    with held_open(Path("run", name), monkeypatch) as let_go:
        notes = []

        def note(message):
            notes.append(message)
            if "Waiting" in message:
                let_go()

        monkeypatch.setattr("common.lab.runs.run.note", note)
        assert dqn("resume run --code", CORRIDOR).code == 0
    assert name in notes[0] and outcome("run") == outcome("unbroken")


def test_an_interrupted_cell_saves_its_run_and_goes_on(dqn):
    """Jupyter interrupts a Windows kernel with `interrupt_main`."""

    quick = partial(train, CORRIDOR, episodes=6)

    def interrupt(row):
        if row["episode"] == 3:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        quick(out="run", on_episode=interrupt)
    assert 3 <= len(RunFolder("run").read_episodes()) < 6
    episodes = []
    quick(out="run", on_episode=lambda row: episodes.append(row["episode"]))
    assert episodes[0] > 3 and outcome("run") == outcome(quick().folder.path)
