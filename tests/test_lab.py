import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import common.envs  # noqa: F401  (registers the Atari games)
from breakout.lab.task import ScoredGame, atari
from common.lab import load_agent, programs
from common.lab.cli import COMMANDS
from common.lab.evaluation import evaluate
from common.lab.play import Game, new_game, play_out
from common.lab.runs.folder import RunFolder
from common.lab.runs.log import Log
from common.lab.runs.progress import Progress
from common.lab.watching import drawing
from common.lab.watching.gif import write_gif
from common.program.player import Player
from common.program.settings import TrainingSettings


def test_list_and_help_cover_every_program_and_command(dqn):
    assert len(dqn("list").out.splitlines()) == 10
    for command in COMMANDS:
        assert command in dqn("--help").out
        assert dqn(command, "--help").out.startswith(f"usage: dqn {command}")
    for name in (n for n in programs.names() if n.endswith(("dqn", "tuned", "q_learning"))):
        assert "The same seed gives the same run." in dqn("train", name, "--help").out


def test_python_m_prints_only_results_and_writes_nothing(tmp_path):
    command = [sys.executable, "-m", "mountain_car.dqn", "--steps", "1100"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert done.stdout == "target parameters changed\n"
    assert done.stderr.startswith("device: ") and done.stderr.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


def test_train_writes_a_run_folder_that_tensorboard_reads(dqn):
    result = dqn("train mountain_car.dqn --seed 1 --episodes 1")
    folder = RunFolder("runs/mountain_car.dqn-seed1")
    assert result.out.splitlines()[-1] == f"Next: dqn eval {folder}"
    (row,) = folder.read_episodes()
    assert row["score"] == -row["total_steps"] and row["loss"] > 0

    board = EventAccumulator(str(folder)).Reload()
    assert {"score", "loss", "mean_q", "epsilon"} <= set(board.Tags()["scalars"])
    assert board.Scalars("score")[0].value == row["score"]
    assert "primary_network/layer1/w1" in {node.name for node in board.Graph().node}


def test_a_second_run_gets_a_folder_of_its_own(dqn):
    for _ in range(2):
        dqn("train tabular.q_learning --steps 5")
    assert len(list(Path("runs").iterdir())) == 2


def test_eval_agrees_with_a_plain_gymnasium_loop_on_mountain_car(dqn):
    agent, env = load_agent("mountain_car.tuned"), gym.make("MountainCar-v0")
    scores = np.zeros(100)
    for seed in range(100):
        agent.reset()
        observation, done = env.reset(seed=seed)[0], False
        while not done:
            observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
            scores[seed] += reward
            done = terminated or truncated
    result = json.loads(dqn("eval mountain_car.tuned --json").out)
    assert result["scores"] == scores.tolist() and result["mean"] > -100
    margin = 1.984 * scores.std(ddof=1) / 10
    assert result["interval"] == pytest.approx(scores.mean() + np.array([-margin, margin]), 1e-4)


def test_eval_agrees_with_a_plain_gymnasium_loop_on_breakout():
    agent, rng = load_agent("breakout.tuned"), np.random.RandomState(0)
    env = gym.make("BreakoutNoFrameskip-v4")
    screen, _ = env.reset(seed=rng.randint(2**31 - 1))
    for _ in range(rng.randint(31)):
        screen = env.step(0)[0]
    score, done = 0, False
    while not done:
        action = agent.act(screen)
        action = rng.randint(4) if rng.random_sample() < 0.05 else action
        screens, rewards, ends, _, _ = zip(*map(env.step, [action] * agent.frame_skip), strict=True)
        screen, score, done = np.maximum(*screens[-2:]), score + sum(rewards), any(ends)
    assert evaluate("breakout.tuned", games=1)["scores"] == [score] and score > 10


def test_the_second_articles_agent_plays_the_articles_own_environment():
    agent, rng = load_agent("breakout.nature_dqn"), np.random.RandomState(0)
    env, scores = gym.make("Breakout-v0"), np.zeros(3)
    for seed in range(len(scores)):
        agent.reset()
        screen, done = env.reset(seed=seed)[0], False
        while not done:
            action = agent.act(screen)
            action = rng.randint(4) if rng.random_sample() < 0.05 else action
            screen, reward, terminated, truncated, _ = env.step(action)
            scores[seed] += reward
            done = terminated or truncated
    assert scores.mean() >= 15


def test_a_game_ends_even_if_the_agent_never_serves():
    idle = Player(atari("breakout", 4), lambda _: np.array([[1, 0, 0, 0]]))
    game = Game(idle, ScoredGame("breakout", 4, epsilon=0, frame_limit=400), seed=0)
    assert len(list(game)) == 100 and game.env.console.ale.lives() == 5


def test_games_played_side_by_side_come_back_in_order_and_unchanged():
    agent = load_agent("mountain_car.tuned")
    alone = [sum(moment.reward for moment in new_game(agent, seed)) for seed in range(40)]
    together = [game.score for game in play_out(new_game(agent, seed) for seed in range(40))]
    assert together == alone and len(set(alone)) > 5


def test_an_article_agent_is_scored_with_its_own_frame_skip(dqn):
    dqn("train breakout.nature_dqn --steps 10 --out run")
    agent = load_agent("run")
    agent.act(np.zeros((210, 160, 3), np.uint8))
    assert (agent.frame_skip, agent.max_pool, agent.q_values.shape) == ((2, 5), False, (4,))
    protocol, *_, published = dqn("eval run --games 1").out.splitlines()[1:]
    assert "2 to 4 frames, with no max pooling" in protocol and "lasts 4 frames" in published


def test_watch_writes_a_gif_at_real_speed(dqn):
    result = dqn("watch mountain_car.tuned --gif", "小车 [1].gif")
    steps = -float(result.out.split()[1].rstrip(","))
    with Image.open("小车 [1].gif") as gif:
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert len(durations) == steps and sum(durations) == pytest.approx(steps * 1000 / 30, abs=10)


def test_a_gif_holds_the_pictures_that_it_was_given(tmp_path):
    rng = np.random.RandomState(0)
    pictures = rng.randint(0, 256, (9, 3)).astype(np.uint8)[rng.randint(9, size=(4, 8, 8))]
    pictures[2] = pictures[1]
    with (tmp_path / "a.gif").open("wb") as file:
        write_gif(file, pictures, 15)
    with Image.open(tmp_path / "a.gif") as gif:
        assert np.array_equal([f.convert("RGB") for f in ImageSequence.Iterator(gif)], pictures)


def test_watch_says_that_its_bars_are_not_to_scale(monkeypatch):
    written, real = [], drawing.lettering
    monkeypatch.setattr(drawing, "lettering", lambda text: written.append(text) or real(text))
    drawing.panel(400, ["left", "right"], np.array([10.0, 9.9]), 0)
    assert "Bars magnify the differences" in written


def test_the_time_left_follows_the_present_speed(capsys):
    log = Log()
    progress = Progress(log, TrainingSettings(steps=100_000), shown=True)
    # A slow start, quick random play, and then learning at 100 steps a second.
    marks = [(1, 16), (4, 30_016), *((4 + 10 * i, 30_016 + 1000 * i) for i in (1, 2, 3))]
    for log.seconds, log.tally.total_steps in marks:
        progress.update(log.seconds)
    first, *_, last = capsys.readouterr().err.splitlines()
    assert "10,000 steps/s" in first and "00:06 left" in first
    assert "100 steps/s" in last and "11:09 left" in last
