"""Snapshots, videos, figures, and the window's keys."""

import shutil
from pathlib import Path

import numpy as np
import pygame
import pytest
from conftest import assert_refused
from imageio_ffmpeg import count_frames_and_secs

from common.lab import load_agent, train
from common.lab.runs import snapshots
from common.lab.runs.folder import RunFolder
from common.lab.watching.person import chosen, keys_of
from common.program.window import Window


def test_a_snapshot_has_the_weights_of_its_step(dqn):
    dqn("train tabular.q_learning --out run")
    dqn("train tabular.q_learning --steps 3999 --out short")
    assert list(snapshots.stored(RunFolder("run"))) == [2000, 4000, 8000, 16000, 32000, 64000]
    early, short, late = load_agent("run", at=4100), load_agent("short"), load_agent("run")
    states = np.array([[[-0.5, 0.0]]])
    assert (early.evaluate(states) == short.evaluate(states)).all()
    assert (early.evaluate(states) != late.evaluate(states)).any()
    assert "playing step 4000;" in dqn("watch run --at 4100 --gif game.gif").err

    assert dqn("report run --figures 图").code == 0
    for name in ("score-by-total-steps", "the-policy"):
        assert Path(f"图/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Path(f"图/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert Path("图/early-middle-and-late.gif").exists()


def test_the_weights_of_a_crashed_run_have_the_step_of_its_checkpoint(dqn, monkeypatch):
    def crash(row):
        if row["episode"] == 3:
            raise RuntimeError("the power went")

    monkeypatch.setattr("common.lab.runs.run.SHORTEST_GAP", 270)
    with pytest.raises(RuntimeError, match="power"):
        train("tabular.q_learning", out="run", on_episode=crash)
    folder = RunFolder("run")
    first, _, last = folder.read_episodes()["total_steps"]
    assert snapshots.all_weights(folder)[first] == folder.weights_file  # only it was saved
    assert snapshots.nearest(folder, last)[0] == 32_000


def test_snapshots_keep_within_their_size(dqn, monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_BYTES", 100_000)  # a table has 38,400
    dqn("train tabular.q_learning --steps 9000 --out run")
    assert list(snapshots.stored(RunFolder("run"))) == [4000, 8000]


def test_at_says_why_it_cannot_serve_an_old_run(dqn):
    shutil.copytree(Path(__file__).parent / "format_1/tabular.q_learning", "run")
    assert_refused(dqn("watch run --at 1000"), "no snapshots", "before release 0.5")


def test_a_video_runs_at_real_speed(dqn):
    steps = -float(dqn("watch mountain_car.tuned --video 小车.mp4").out.split()[1].rstrip(","))
    assert count_frames_and_secs("小车.mp4") == (steps, pytest.approx(steps / 30, abs=0.1))


@pytest.fixture
def press():
    pygame.display.init()
    yield lambda name: pygame.event.post(
        pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(name))
    )
    pygame.display.quit()


def test_keys_pause_step_and_change_the_speed(press):
    window, picture = Window(1000), np.zeros((4, 4, 3), np.uint8)
    states = []
    for key in ["=", "-", "n", "p", "escape"]:
        press(key)
        states.append((window.show(picture), window.paused, window.speed))
    assert states == [(1, 0, 2), (1, 0, 1), (1, 1, 1), (1, 0, 1), (0, 0, 1)]


def test_keys_choose_actions():
    keys = keys_of(["noop", "fire", "right", "left", "upright", "rightfire"])
    held = [set(), {"left"}, {"right", "space"}, {"up", "right"}, {"down"}]
    assert [chosen(keys, down) for down in held] == [0, 3, 5, 4, 0]
    assert keys_of(["action 0", "action 1"]) == [{"1"}, {"2"}]


def test_a_person_plays_against_the_agents_score(dqn, press):
    for key in "====":
        press(key)
    press("right")  # and holds it, which never climbs the hill
    scores, result = dqn("play mountain_car.tuned").out.splitlines()
    assert scores.startswith("You -200, The agent -") and result == "The agent wins."
