"""Whatever goes wrong with the disk or the machine, no result is wrong and no file is lost."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import assert_refused, outcome

from common.envs.atari import Atari
from common.envs.emulator import ScoreCounter
from common.envs.old_gym import OldMountainCar, old_atari
from common.lab.runs.folder import RunFolder
from common.lab.runs.tables import read_rows
from common.lab.sweeps import job
from common.program import machine
from common.program.errors import UserError

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs links or limits")
SWEEP = "sweep tabular.q_learning --steps 300 --seeds 1 --out"


@contextmanager
def failing(write):
    """The disk is full for one write: the one with this number. Gives whether it came."""
    numbers, failed = itertools.count(), []

    def guarded(real):
        def call(*arguments):
            if next(numbers) == write:
                failed.append(True)
                raise OSError(28, "No space left on device")
            return real(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", guarded(os.fsync))  # which ends every write
        patch.setattr(os, "replace", guarded(os.replace))
        yield failed


def at_every_write(dqn, command, recover):
    """Gives a folder for each write at which the command can fail, after its recovery."""
    for write in itertools.count():
        with failing(write) as failed:
            code = dqn(command, f"run{write}").code
        if not failed:
            assert write > 10
            return
        assert code == 1 and recover(f"run{write}").code == 0, write
        yield Path(f"run{write}")


@pytest.fixture
def in_process(monkeypatch):
    """A sweep's runs are trained here, and its report has no pictures."""
    trainer = SimpleNamespace(call=lambda _, folder: job.Trainer().train_and_score(folder))
    monkeypatch.setattr(job, "Worker", lambda *_: trainer)
    monkeypatch.setattr("common.lab.report.page.exhibits", lambda _: [])
    monkeypatch.setattr("common.lab.report.page.curves", lambda _: {})


@pytest.mark.parametrize(("budget", "flag"), [("--episodes 2", -0.35), ("--steps 3500", 0.5)])
def test_a_run_recovers_from_a_failure_at_any_write(dqn, monkeypatch, budget, flag):
    # A near flag, since an episode that must reach the real one is some 25,000 steps long.
    fixed_flag = property(lambda _: flag, lambda *_: None)
    monkeypatch.setattr(OldMountainCar, "goal_position", fixed_flag, raising=False)
    quick = "--seed 4 --n-states 8 --epsilon 0.3 --save-every 0"
    command = f"train tabular.q_learning {quick} {budget} --out"

    def recover(folder):
        begun = Path(folder, "settings.json").exists()
        return dqn("resume" if begun else command, folder)

    dqn(command, "unbroken")
    for folder in at_every_write(dqn, command, recover):
        assert outcome(folder) == outcome("unbroken")


def test_a_sweep_and_its_report_recover_from_a_failure_at_any_write(dqn, in_process):
    def results(folder):
        page = Path(folder, "report.html").read_text("utf-8").replace(str(folder), "")
        return Path(folder, "scores.csv").read_text(), page, outcome(Path(folder, "default,seed=0"))

    dqn(SWEEP, "unbroken")
    for folder in at_every_write(dqn, SWEEP, lambda folder: dqn(SWEEP, folder)):
        assert results(folder) == results("unbroken")


@pytest.mark.parametrize("budget", ["--episodes 1", "--steps 26000"])
def test_a_finished_run_gets_its_files_back(dqn, budget):
    dqn(f"train tabular.q_learning {budget} --out run")
    whole = outcome("run")
    for name, harm in itertools.product(["weights.npz", "episodes.csv"], ["lost", "emptied"]):
        Path("run", name).unlink() if harm == "lost" else Path("run", name).write_bytes(b"")
        assert dqn("resume run").code == 0 and outcome("run") == whole


def test_stale_weights_of_a_finished_run_are_replaced(dqn):
    dqn("train tabular.q_learning --episodes 1 --out run")
    whole = outcome("run")
    np.savez("run/weights.npz", q_table=np.zeros((40, 40, 3)))
    assert dqn("resume run").code == 0 and outcome("run") == whole


def test_a_stored_score_belongs_to_the_weights_that_earned_it(dqn, in_process):
    dqn(SWEEP, "sweep")
    file = Path("sweep/default,seed=0/score.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"mean": 12345}))
    assert "12345" in dqn(SWEEP, "sweep").out
    dqn("resume", file.parent, "--steps", 600)
    assert "| -200.0" in dqn(SWEEP, "sweep", "--steps", 600).out
    file.write_text("")
    assert "| -200.0" in dqn(SWEEP, "sweep", "--steps", 600).out


@needs_posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_no_command_writes_through_a_link(dqn, in_process, link):
    dqn(SWEEP, "sweep")
    run, thesis = Path("sweep/default,seed=0"), Path("thesis").resolve()
    thesis.write_text("mine")
    names = [*(file.name for file in run.iterdir()), "checkpoint.zip", "report.html", "scores.csv"]
    for folder, name in itertools.product([run, run.parent], set(names)):
        link(thesis, folder / f"{name}.partial")
    for name in (".lock", "episodes.csv", "score.json", "report.html", "weights.npz"):
        (run / name).unlink(missing_ok=True)
        link(thesis, run / name)
    (run / "weights.npz").unlink()
    for command in (f"resume {run} --steps 600", f"report {run}", f"{SWEEP} sweep --steps 600"):
        assert dqn(command).code == 0
    assert thesis.read_text() == "mine"


@needs_posix
def test_a_sweep_does_not_follow_a_link_to_another_folder(dqn):
    for name in ("sweep", "mine"):
        Path(name).mkdir()
    Path("sweep/default,seed=0").symlink_to("../mine")
    assert_refused(dqn(SWEEP, "sweep"), "link")
    assert os.listdir("mine") == []


@pytest.mark.parametrize("controller", ["", "memory"])
def test_memory_and_cores_are_the_containers(dqn, monkeypatch, tmp_path, controller):
    limit, usage, cache = machine.MEMORY_FILES[bool(controller)]
    for group, most in [("pod", 1_500_000_000), ("pod/user", "max")]:
        (folder := tmp_path / controller / group).mkdir(parents=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / usage).write_text("900000000\n")
        (folder / "memory.stat").write_text(f"anon 5\n{cache} 200000000\n")
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n0:{controller}:/pod/user\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "cgroup")
    assert_refused(dqn("train breakout.nature_dqn"), "0.8 GB of RAM is free")
    (tmp_path / controller / "pod/cpu.max").write_text("50000 100000\n")
    assert machine.cores() == 1


@pytest.mark.skipif(not shutil.which("taskset"), reason="needs taskset")
def test_cores_are_those_that_we_may_use():
    core = str(min(os.sched_getaffinity(0)))
    code = "from breakout.nature_settings import Settings; print(Settings().threads)"
    assert subprocess.check_output(["taskset", "-c", core, sys.executable, "-c", code]) == b"1\n"


RESAVED = {
    "no last newline": lambda text: text.rstrip(),
    "Excel": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quotes": lambda text: '"' + text.rstrip().replace(",", '","').replace("\n", '"\n"') + '"\n',
    "empty rows": lambda text: text.replace("\n", "\n,,,,,,,,\n\n"),
    "added columns": lambda text: "".join(f"备注,{row},x\n" for row in text.splitlines()),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "sorted": lambda text: "\n".join(sorted(text.splitlines(), reverse=True)),
    "a row in the writing": lambda text: text + "4,9",
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_resaved_log_reads_the_same(tmp_path, resave):
    folder = RunFolder(tmp_path)
    header = "episode,total_steps,seconds,score,steps,epsilon,loss,mean_q,random_share\n"
    text = header + "".join(f"{i},{i}00,0.{i},-1.5,100,0.05,,1e-05,0.25\n" for i in (1, 2, 3))
    folder.episodes_file.write_bytes(resave(text).encode())
    due = [[i, 100 * i, i / 10, -1.5, 100, 0.05, np.nan, 1e-5, 0.25] for i in (1, 2, 3)]
    assert np.array_equal(folder.read_episodes().tolist(), due, equal_nan=True)


@pytest.mark.parametrize("old_gym", [False, True])
def test_a_score_that_wraps_around_is_not_a_loss(old_gym):
    game = old_atari("Asterix-v0") if old_gym else Atari("asterix", np.random.RandomState(0))
    game.reset(seed=0) if old_gym else game.reset()
    for address, digits in [(0x5E, 0x99), (0x5F, 0x99), (0x60, 0x50)]:  # a score of 999,950
        game.ale.setRAM(address, digits)
    rewards = [game.step(action)[1] for action in np.random.RandomState(0).randint(9, size=300)]
    assert [reward for reward in rewards if reward][:3] == [999_950, 50, 50]


def test_a_true_penalty_is_kept():
    for rewards in ([-9_000, -10_000], [50_000, -2_000], [2_000, -2_000]):
        assert list(map(ScoreCounter().true_points, rewards)) == rewards


def test_a_thousands_mark_is_not_read_as_a_decimal_point(tmp_path):
    (tmp_path / "a.csv").write_text("steps;score\n2.112;1,5\n")
    with pytest.raises(UserError, match=r"line 2: 2\.112 is unclear"):
        list(read_rows(tmp_path / "a.csv", [], ["steps", "score"]))
