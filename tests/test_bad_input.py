"""Each gets one line that names the value at fault, a non-zero exit, and loses nothing."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import assert_refused

from breakout import nature_dqn
from common.lab import load_agent
from common.lab.runs.folder import RunFolder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != ".lock"}


@pytest.fixture
def run(dqn):
    assert dqn("train tabular.q_learning --episodes 1 --out run").code == 0
    return Path("run")


def edit_record(run, edit):
    record = json.loads((run / "settings.json").read_text())
    edit(record)
    (run / "settings.json").write_text(json.dumps(record))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("trian", ["'trian'", "train"]),
        ("train", ["PROGRAM"]),
        ("xyz", ["'xyz'", "choose from reproduce, list"]),
        ("train CartPol-v1", ["did you mean CartPole-v1?"]),
        ("train zzz", ["'zzz'", "dqn list"]),
        ("train tabular.q_learning --colour red", ["'--colour'; see `dqn train"]),
        ("train missing.py", ["missing.py does not exist"]),
        ("train Grid-v0 --code missing", ["No module named 'missing'"]),
        ("train Pendulum-v1", ["continuous actions", "DiscretizeAction"]),
        ("train seaqest", ["did you mean Seaquest"]),
        ("train breakout.tund", ["'breakout.tund'", "breakout.tuned"]),
        ("train mountain_car.explore", ["python -m mountain_car.explore"]),
        ("train mountain_car.dqn --learning-rat 1", ["--learning-rat'", "--learning-rate"]),
        ("train mountain_car.dqn --gamma 1.5", ["--gamma", "1.5"]),
        ("train mountain_car.dqn --learning-rate nan", ["--learning-rate", "nan"]),
        ("train mountain_car.dqn --device tpu", ["tpu", "gpu:N"]),
        ("train mountain_car.dqn --device gpu:7", ["gpu:7", "--device auto"]),
        ("train tabular.q_learning --seed 99999999999", ["--seed", "99999999999"]),
        ("train tabular.q_learning --steps 0", ["--steps", "0"]),
        ("train tabular.q_learning --steps 1.5", ["--steps", "1.5"]),
        ("train tabular.q_learning --steps lots", ["--steps", "lots"]),
        ("train tabular.q_learning --minutes -1", ["--minutes", "-1"]),
        ("train breakout.tuned --game brakeout", ["brakeout", "breakout"]),
        ("train breakout.nature_dqn --env-name os:Pong-v0", ["os:Pong-v0", "Pong-v0"]),
        ("train breakout.nature_dqn --min-reward 2", ["--min-reward", "--max-reward"]),
        ("eval breakout.tund", ["breakout.tuned"]),
        ("eval breakout.dqn", ["dqn train breakout.dqn"]),
        ("eval mountain_car.tuned --protocol sticky", ["sticky"]),
        ("watch mountain_car.tuned --gif notes.txt", ["notes.txt"]),
    ],
)
def test_a_usage_error(dqn, command, words):
    result = dqn(command)
    assert_refused(result, *words)
    assert result.code == 2 and os.listdir() == []


@pytest.mark.parametrize("steps", ["1e3", "1_000", "1000", "1E3"])
def test_a_count_may_be_typed_in_any_usual_way(dqn, steps):
    assert "Finished 1,000 steps" in dqn("train Tabular.Q_Learning --steps", steps).out


def test_a_memory_that_will_not_fit(dqn, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e9))
    assert_refused(dqn("train breakout.nature_dqn"), "7.1 GB", "2.0 GB", "--memory-size")
    assert dqn("train breakout.nature_dqn --steps 10").code == 0


def test_an_out_that_is_taken(dqn, run):
    before = contents(run)
    assert_refused(dqn("train tabular.q_learning --out run"), "run already holds a run")
    assert_refused(dqn("train tabular.q_learning --out ."), "not empty")
    assert contents(run) == before


def test_an_out_that_cannot_be_written(dqn):
    Path("file").write_text("mine")
    assert_refused(dqn("train tabular.q_learning --out file/run"), "file")
    assert_refused(dqn("train tabular.q_learning --out file"), "file")
    assert Path("file").read_text() == "mine"


def test_two_processes_on_one_folder(dqn, run):
    with RunFolder(run).locked():
        command = [sys.executable, "-m", "common.lab", "resume", "run", "--steps", "1e5"]
        other = subprocess.run(command, capture_output=True, text=True)
    result = SimpleNamespace(code=other.returncode, out=other.stdout, err=other.stderr)
    assert_refused(result, "another process", "run")


@pytest.mark.parametrize("command", ["resume", "eval", "watch"])
def test_a_missing_or_foreign_folder(dqn, command):
    assert_refused(dqn(command, "nowhere"), "nowhere")
    Path("other").mkdir()
    assert_refused(dqn(command, "other"), "other", "settings.json")
    for text in ['{"editor.fontSize": 12}', "[]", '{"format_version": 1, "prog', ""]:
        Path("other/settings.json").write_text(text)
        assert_refused(dqn(command, "other"), "settings.json")
    assert os.listdir("other") == ["settings.json"]


@pytest.mark.parametrize(
    ("command", "name"), [("resume --steps 1e5", "checkpoint.zip"), ("eval", "weights.npz")]
)
@pytest.mark.parametrize("harm", ["truncated", "flipped", "empty", "missing"])
def test_a_damaged_file(dqn, run, command, name, harm):
    data = bytearray((run / name).read_bytes())
    data[len(data) // 2] ^= 1
    (run / name).write_bytes({"truncated": data[:-30], "flipped": data}.get(harm, b""))
    if harm == "missing":
        (run / name).unlink()
    before = contents(run)
    assert_refused(dqn(command, run), name)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda record: record.update(format_version=9), ["newer format 9"]),
        (lambda record: record.update(program="os"), ["'os'"]),
        (lambda record: record["settings"].update(gamma=7), ["gamma", "7"]),
        (lambda record: record["settings"].update(gamma=0.5), ["gamma = 0.99"]),
        (lambda record: record["settings"].update(gama=0.5), ["gama"]),
    ],
)
def test_an_edited_record(dqn, run, edit, words):
    edit_record(run, edit)
    assert_refused(dqn("resume run --steps 1e5"), *words)


def test_a_budget_that_is_already_spent(dqn, run):
    assert_refused(dqn("resume run --steps 50"), "--steps 50", "25,282")


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_weights_are_never_unpickled(dqn, run):
    np.savez(run / "weights.npz", q_table=np.array([MakesAFolder()]))
    assert_refused(dqn("eval run"), "weights.npz")
    assert not Path("unpickled").exists()


def test_a_nan_loss_stops_the_run_and_keeps_the_last_checkpoint(dqn):
    result = dqn("train mountain_car.tuned --learning-rate 1e30 --save-every 0 --learn-start 3000")
    assert result.code == 1 and "--learning-rate" in result.err.splitlines()[-1]
    agent = load_agent("runs/mountain_car.tuned-seed0")
    weights = RunFolder("runs/mountain_car.tuned-seed0").read_weights()
    assert agent.frames == 1 and all(np.isfinite(w).all() for w in weights.values())


def test_no_display(tmp_path):
    if sys.platform != "linux":
        pytest.skip("other systems always have a display")
    env = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "SDL" not in k}
    command = [sys.executable, "-m", "mountain_car.dqn", "--render"]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    result = SimpleNamespace(code=done.returncode, out=done.stdout, err=done.stderr)
    assert_refused(result, "no display", "--render")


def test_weights_that_hold_nan(dqn, run):
    np.savez(run / "weights.npz", q_table=np.full((40, 40, 3), np.nan))
    for command in ("eval", "watch --gif game.gif", "report"):
        assert_refused(dqn(command, run), "weights.npz", "dqn resume")


@pytest.mark.skipif(os.name != "posix", reason="Windows gives another error for a closed pipe")
@pytest.mark.parametrize("arguments", ["--help", "eval --help"])
def test_a_closed_pipe_is_no_error(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "common.lab", *arguments.split()]
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    assert subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=env).stderr == b""


SCREEN = np.random.RandomState(0).randint(256, size=(210, 160, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("name", "observation", "came"),
    [
        ("breakout.tuned", SCREEN / 255, "float64 with shape (210, 160, 3), from 0 to 1"),
        ("breakout.tuned", SCREEN[None], "(1, 210, 160, 3)"),
        ("breakout.tuned", SCREEN[..., 0], "(210, 160)"),
        ("breakout.tuned", np.stack([SCREEN] * 4), "(4, 210, 160, 3)"),
        ("breakout.tuned", (SCREEN, {}), "(observation, info)"),
        ("mountain_car.tuned", np.zeros((1, 2)), "(1, 2)"),
        ("mountain_car.tuned", [0, np.nan], "nan"),
        ("mountain_car.tuned", None, "None"),
    ],
)
def test_a_wrong_observation(name, observation, came):
    with pytest.raises(ValueError, match=r"^expected an array of \w+ with shape \(") as error:
        load_agent(name).act(observation)
    assert came in str(error.value).partition("but got")[2]


def test_an_observation_may_come_in_another_type():
    car, paddle = load_agent("mountain_car.tuned"), load_agent("breakout.tuned")
    assert car.act([-0.5, 0]) == car.act(np.float32([-0.5, 0]))
    assert paddle.act(SCREEN) == paddle.act(SCREEN.astype(np.float32))


def test_a_feed_of_the_wrong_shape():
    agent = nature_dqn.build(nature_dqn.Settings(memory_size=100))
    feeds = {agent.s_t: np.zeros((2, 84, 84, 4)), agent.action: [0, 1], agent.target_q_t: [0, 1]}
    agent.sess.run(agent.loss, feeds)
    with pytest.raises(ValueError, match=r"shape \(2, 1\) for Tensor optimizer/target_q_t"):
        agent.sess.run(agent.loss, feeds | {agent.target_q_t: [[0], [1]]})
