"""A run that is stopped, in any way and at any moment, ends as an unbroken one does."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import outcome

from common.envs.atari import Atari
from common.lab import load_agent
from common.lab.runs.folder import RunFolder

RUNS = {
    "tabular.q_learning": "--steps 90000",
    "mountain_car.dqn": "--seed 1 --steps 4700",
    "breakout.nature_dqn": "--steps 1100 --learn-start 100 --memory-size 500 --ep-end-t 2000 "
    "--batch-size 4 --screen-height 44 --screen-width 44 --target-q-update-step 100 --threads 2",
    "mountain_car.tuned": "--steps 120000 --learn-start 5000 --memory-size 30000",
    "breakout.tuned": "--steps 1600 --envs 4 --learn-start 200 --memory-size 800 --batch-size 8 "
    "--muon --last-actions --exploration-steps 3000 --sticky 0.25",
}
ROUNDS = int(os.environ.get("KILL_ROUNDS", "1"))
STOPS = ["SIGKILL", "SIGKILL", "SIGTERM", "SIGINT"] if os.name == "posix" else ["SIGTERM"]


def start(*arguments):
    command = [sys.executable, "-m", "common.lab", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    first_line = process.stderr.readline()
    assert first_line.startswith(("training", "resuming")), first_line
    return process


def stop_at_random(process, folder, episodes, rng):
    """Let the log reach a number of episodes, wait a moment more, and strike."""
    workers = process.children()
    while process.poll() is None and len(RunFolder(folder).read_episodes()) < episodes:
        time.sleep(0.005)
    time.sleep(rng.uniform(0, 0.05))
    if process.poll() is None:
        process.send_signal(getattr(signal, rng.choice(STOPS)))
    assert "Traceback" not in process.communicate(timeout=60)[1]  # waits for the workers' stderr
    assert not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in wait(workers))


def wait(workers):
    return psutil.wait_procs(workers, timeout=0.5)[1]


@pytest.mark.parametrize("program", RUNS)
def test_killed_runs_end_as_an_unbroken_one(dqn, program):
    assert dqn(f"train {program} {RUNS[program]} --out unbroken").code == 0
    episodes = len(RunFolder("unbroken").read_episodes())
    assert episodes >= 3
    for round_ in range(ROUNDS):
        rng, folder = random.Random(f"{program} {round_}"), Path(f"run [{round_}] 运行")
        command = ["train", program, *RUNS[program].split(), "--out", folder, "--save-every", 0.05]
        # One stop may come before the first checkpoint; the other comes in the midst of learning.
        for moment in (rng.randrange(episodes // 2), rng.randrange(episodes // 2 + 1, episodes)):
            if folder.exists() and RunFolder(folder).read_record().finished_at:
                break
            stop_at_random(start(*command), folder, moment, rng)
            folder = folder.rename(f"{folder} moved")
            command = ["resume", folder]
        result = dqn("resume", folder)
        assert result.code == 0 and "from step 0," not in result.err
        assert outcome(folder) == outcome("unbroken")


@pytest.mark.parametrize(
    ("program", "first", "whole"),
    [
        ("tabular.q_learning", 30_000, 60_000),
        ("mountain_car.tuned --decay-steps 5e4 --learn-start 2000", 20_000, 40_000),
    ],
)
def test_a_finished_run_can_be_extended(dqn, program, first, whole):
    dqn(f"train {program} --steps {whole} --out whole")
    dqn(f"train {program} --steps {first} --out parts")
    assert "--steps extends it" in dqn("resume parts").out
    assert dqn(f"resume parts --steps {whole}").code == 0
    assert outcome("parts") == outcome("whole")


def test_minutes_pause_and_other_versions_are_named(dqn):
    assert "dqn resume run" in dqn("train tabular.q_learning --minutes 1e-6 --out run").out
    record = json.loads(Path("run/settings.json").read_text())
    record["versions"]["numpy"] = "1.15.4"
    Path("run/settings.json").write_text(json.dumps(record))
    result = dqn("resume run")
    assert "from step 25,282" in result.err and "no longer identical" in result.err
    assert "Finished 80,232 steps" in result.out


def test_the_last_checkpoint_survives_a_full_disk(dqn, monkeypatch):
    dqn("train tabular.q_learning --out whole")
    dqn("train tabular.q_learning --minutes 1e-6 --out run")
    before = Path("run/checkpoint.zip").read_bytes()

    def no_space(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(np.lib.format, "write_array", no_space)
        result = dqn("resume run")
    assert result.code == 1 and "No space left" in result.err
    assert Path("run/checkpoint.zip").read_bytes() == before
    assert dqn("resume run").code == 0 and outcome("run") == outcome("whole")


@pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "format_1").iterdir()), ids=lambda path: path.name
)
def test_folders_of_format_1_still_open(dqn, stored):
    folder = RunFolder(shutil.copytree(stored, "run"))
    before, steps = folder.read_episodes(), folder.read_record().finished_at
    assert load_agent("run").task.name in stored.name.replace("tabular", "mountain_car")
    result = dqn(f"resume run --steps {steps + 100}")
    assert result.code == 0 and "from step 0," not in result.err
    assert np.array_equal(folder.read_episodes()["score"][:1], before["score"][:1])
    assert folder.read_record().format_version == 2


def test_an_old_run_resumes_without_the_settings_that_came_later(dqn):
    folder = RunFolder(shutil.copytree(Path(__file__).parent / "format_1/breakout.tuned", "run"))
    before = folder.read_record()
    assert dqn(f"resume run --steps {before.finished_at + 100}").code == 0
    added = {k: v for k, v in folder.read_record().settings.items() if k not in before.settings}
    assert {"caution", "patience", "bypass", "turn", "centre_rows"} <= added.keys()
    assert {name: value for name, value in added.items() if value} == {"width": 64}


@pytest.mark.parametrize("game", ["qbert", "tetris", "pitfall2", "miniature_golf"])
def test_a_console_goes_on_exactly_from_where_it_was_saved(game):
    def new_console():
        return Atari(game, np.random.RandomState(0), sticky=0.25)

    def play(console, actions):
        steps = [(console.reset(), 0) if console.over else console.step(a) for a in actions]
        return [(zlib.crc32(screen), points) for screen, points in steps]

    console = new_console()
    for actions in np.random.RandomState(0).randint(len(console.buttons), size=(6, 60)):
        restored = new_console()
        restored.set_state(console.get_state())
        assert play(restored, actions) == play(console, actions)
        console = restored
