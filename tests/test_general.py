"""The one recipe for every Atari game, and the study of the Nature paper's 49."""

import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import assert_refused, outcome

from breakout import general
from breakout.lab import general_parts, nature_games, studies
from breakout.lab.task import nature_scores
from common.envs.atari import GAMES
from common.lab import programs, train
from common.lab.ablate import our_scores
from common.lab.comparison import read_scores
from common.lab.report.curves import normal_band
from common.lab.runs.data import RunData
from common.lab.runs.folder import RunFolder
from common.tuned.learner import Learner


@pytest.mark.parametrize(
    "typed", ["space_invaders", "Space Invaders", "ALE/SpaceInvaders-v5", "SpaceInvaders-v4"]
)
def test_a_games_name_stands_for_the_general_recipe(typed):
    found = programs.find(typed)
    assert (found.name, found.game) == ("breakout.general", "space_invaders")


def test_a_name_that_gymnasium_also_has_stays_gymnasiums():
    assert programs.find("blackjack").name == "Blackjack-v1"
    assert programs.find("ALE/Blackjack-v5").game == "blackjack"


@pytest.mark.parametrize("flags", ["train pong --game boxing", "sweep pong --vary game=boxing"])
def test_a_second_game_is_refused(dqn, flags):
    assert_refused(dqn(flags), "pong is already the game", "breakout.general")
    assert not os.listdir()


def test_no_setting_depends_on_the_game():
    recipes = {replace(general.Settings(game=g).at_start(), game="pong") for g in GAMES.values()}
    assert len(recipes) == 1


@pytest.mark.parametrize("strips", [True, False])
@pytest.mark.parametrize("game", ["breakout", "air_raid"])  # whose screen is taller
def test_the_network_sees_the_whole_screen(game, strips):
    settings = general.Settings(game=game, strips=strips)
    network = general.network(settings)
    screens = np.zeros((3, *general.task(settings).observation_space.shape), np.uint8)
    screens[1, 0, 0] = screens[2, -1, -1] = 255
    states = np.array([[network.preprocess(screen)] * 4 for screen in screens])
    blank, top, bottom = Learner(network, settings).features(states)
    assert not np.allclose(blank, top) and not np.allclose(blank, bottom)


@pytest.mark.parametrize("size", [1, 50, 128])
def test_shifts_keep_the_batch_in_order(size):
    states = np.broadcast_to(np.arange(size)[:, None, None, None], (size, 4, 8, 8))
    assert np.array_equal(general.mixed_shifts(2, np.random.RandomState(0), states), states)


def test_a_batch_has_many_shifts_and_a_quarter_has_none():
    states = np.broadcast_to(np.arange(64).reshape(8, 8), (128, 4, 8, 8))
    centres = general.mixed_shifts(2, np.random.RandomState(0), states)[:, 0, 4, 4]
    assert set(centres[:32]) == {states[0, 0, 4, 4]} and len(set(centres[32:])) > 6


def test_the_trained_agent_plays_by_the_mean_of_nine_views():
    settings = general.Settings()
    network = general.network(settings)
    learner = network.learner(network, settings)
    states = np.random.RandomState(0).randint(256, size=(2, 4, 56, 40), dtype=np.uint8)
    views = [learner.q_values(view) for view in general.straight_shifts(2, states)]
    assert len({view.tobytes() for view in views}) == 9
    agent = general.player(settings, learner.sess.get_weights())
    assert np.allclose(agent.evaluate(states), np.mean(views, axis=0), atol=1e-6)


def test_a_resumed_run_is_the_same_as_one_from_python(dqn):
    assert dqn("train ALE/Seaquest-v5 --steps 1100 --decay-steps 1300").code == 0
    assert dqn("resume runs/seaquest-seed0 --steps 1300").code == 0
    assert outcome("runs/seaquest-seed0") == outcome(train("Seaquest", steps=1300).folder.path)


def test_the_study_charts_its_games_and_keeps_no_replay_memory(dqn, monkeypatch):
    assert studies.nature_games.arms.keys() == nature_scores().keys()
    quick_to_score = {"game": "asterix", "average_shifts": False}
    one_game = studies.nature_games._replace(arms={"asterix": quick_to_score})
    monkeypatch.setattr(studies, "nature_games", one_game)
    result = dqn("ablate nature-games --steps 1100 --out study")
    assert result.code == 0 and "| asterix" in result.out and Path("study/games.png").exists()
    folder = RunFolder("study/asterix,seed=4")
    assert folder.read_score() and not folder.checkpoint_file.exists()
    assert "0 of 1 runs to do" in dqn("ablate nature-games --steps 1100 --out study").err


def test_the_papers_own_scores_give_the_papers_headline(tmp_path):
    rows = [f"{game},{known['Nature DQN']}" for game, known in nature_scores().items()]
    (file := tmp_path / "scores.csv").write_text("\n".join(["arm,score", *rows, ""]))
    *_, every_game, not_tuned_on = nature_games.table(file).splitlines()
    assert every_game.count("29 of 49") == 2
    assert not_tuned_on.count("21 of 39") == 2  # of the other ten, it failed two


def test_the_study_of_parts_averages_shares_and_leaves_out_a_failed_arm(tmp_path, monkeypatch):
    monkeypatch.setattr(general_parts, "GAMES", ("pong", "boxing"))
    known = nature_scores()
    rows = [f"pong {arm},{known['pong']['human']}" for arm in ("all", "without shift")]
    rows += [f"boxing all,{known['boxing']['random']}"]
    (file := tmp_path / "scores.csv").write_text("\n".join(["arm,score", *rows, ""]))
    _, _, row = general_parts.table(file).splitlines()
    assert row.replace("|", "").split() == ["all", "100%", "0%", "50%"]


def test_each_game_that_ships_has_its_curve_and_its_row_in_the_manual():
    scores = our_scores("nature-games")
    manual = Path(__file__).parent.parent / "docs" / "experiments.md"
    assert nature_games.table(scores) in manual.read_text("utf-8")
    for game in read_scores(scores):
        settings = general.Settings(game=game).at_start()
        record = SimpleNamespace(program="breakout.general", code=None)
        assert normal_band(RunData(None, record, general, settings, None)), game
