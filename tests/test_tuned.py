from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest

from breakout import tuned
from breakout.games import AtariGames, preprocess, steers_up_and_down
from breakout.lab.task import nature_scores
from common.claims import run_quietly
from common.envs.atari import find_game
from common.events import Tally
from common.lab.evaluation import evaluate
from common.lab.runs.data import read_run
from common.lab.runs.folder import RunFolder
from common.program.errors import UserError
from common.tuned.games import InWorker
from common.tuned.learner import Learner


def test_mountain_car_learns(dqn):
    dqn("train mountain_car.tuned --out run")
    assert evaluate("run")["mean"] > -105


def test_breakout_learns(dqn):
    dqn("train breakout.tuned --steps 50000 --out run")
    assert RunFolder("run").read_episodes()["score"][-30:].mean() > 4  # random play scores 1.3


@pytest.mark.parametrize("patience", [0, 100])
def test_only_long_holds_cross_freeways_road(patience):
    steps = 4_000
    only_exploring = {"steps": steps, "learn_start": steps, "final_epsilon": 0.1}
    settings = tuned.Settings(
        game="freeway", envs=4, patience=patience, exploration_steps=1, **only_exploring
    )
    agent = tuned.build(settings)
    agent.learner.q_values = lambda states: np.zeros((len(states), 3))  # greed stands still
    run_quietly(tuned.train(agent, settings, Tally()), budget=steps)
    assert agent.memory.rewards.any() == bool(patience)


def test_a_worker_plays_the_same_games_and_its_death_is_reported():
    make = partial(AtariGames, "breakout", 2, 0, 0.25, True)
    others = set(psutil.Process().children())
    here, there = make(), InWorker(make)
    for actions in np.random.RandomState(0).randint(4, size=(100, 2)):
        there.send(actions)
        assert np.array_equal(here.step(actions).frames, there.receive().frames)
    (worker,) = set(psutil.Process().children()) - others
    worker.kill()
    with pytest.raises(UserError, match="process has died"):
        there.receive()


@pytest.mark.parametrize("life_ends", [False, True])
def test_a_lost_life_is_terminal_for_the_target_only(life_ends):
    games, outcomes = AtariGames("breakout", 1, 0, 0.0, life_ends), []
    while not outcomes or not outcomes[-1].finished:
        outcomes.append(games.step(np.array([1])))
    assert sum(o.terminals[0] for o in outcomes) == (5 if life_ends else 1)
    assert sum(o.firsts[0] for o in outcomes) == 1


def test_a_time_limit_is_not_terminal():
    games = AtariGames("breakout", 1, 0, 0.0, True)
    games.consoles[0].frame_limit = 4
    _, last, following = (games.step(np.array([0])) for _ in range(3))
    assert last.finished and not last.terminals[0] and following.firsts[0]


def test_other_games_are_seen_whole():
    for row in (0, 209):
        screen = np.zeros((210, 160, 3), np.uint8)
        screen[row] = 255
        assert preprocess("pong", screen).any() and not preprocess("breakout", screen).any()


def test_the_buttons_tell_which_way_a_game_is_steered():
    # Stored weights fit only the way that their game was laid.
    turned = filter(steers_up_and_down, map(find_game, nature_scores()))
    assert set(turned) == {"bowling", "freeway", "pong"}


@pytest.mark.parametrize(("turn", "moved_axis"), [(True, -2), (False, -1)])
def test_a_turned_game_is_shifted_up_and_down(turn, moved_axis):
    states = np.zeros((1, 4, 56, 40), np.uint8)
    states[..., 20, 20] = 255
    settings, rng = tuned.Settings(game="pong", turn=turn), np.random.RandomState(0)
    places = np.nonzero(sum(tuned.random_shift(settings, rng, states) > 0 for _ in range(30)))
    assert set(places[moved_axis]) == {18, 19, 20, 21, 22}


@pytest.mark.parametrize("game", ["breakout", "pong"])
def test_a_shift_moves_the_screen_and_leaves_the_last_action(game):
    settings = tuned.Settings(game=game, last_actions=True)
    states = tuned.with_action(np.full((2, 1, 40, 40), 255, np.uint8), np.array([[2], [3]]))
    assert states[:, 0, -1].tolist() == [[2] * 40, [3] * 40]
    assert all(np.array_equal(tuned.shifted(settings, states, n), states) for n in (-2, 2))


def test_averaging_over_shifts_changes_play_and_not_training():
    plain, averaging = (tuned.Settings(shift=1, average_shifts=on) for on in (False, True))
    agents = [tuned.build(settings) for settings in (plain, averaging)]
    for agent in agents:
        run_quietly(tuned.train(agent, agent.settings, Tally()), budget=1200)
    weights, others = (agent.model.get_weights() for agent in agents)
    np.testing.assert_equal(weights, others)

    states = np.random.RandomState(0).randint(256, size=(2, 4, 40, 40), dtype=np.uint8)
    q_values = tuned.player(plain, weights).evaluate
    views = [q_values(tuned.shifted(plain, states, n)) for n in (-1, 0, 1)]
    mean = tuned.player(averaging, weights).evaluate(states)
    assert np.allclose(mean, sum(views) / 3, atol=1e-6) and not np.allclose(mean, views[1])


def test_training_and_play_both_show_the_agent_what_it_meant_to_do():
    settings = tuned.Settings(last_actions=True, envs=2, steps=40)
    agent = tuned.build(settings)
    player = tuned.player(settings, agent.model.get_weights())
    agent.learner.q_values = player.evaluate = lambda states: np.eye(4)[[3] * len(states)]

    run_quietly(tuned.train(agent, settings, Tally()), budget=40)
    assert set(agent.memory.actions[1:19].flat) == {0, 1, 2, 3}  # it is still exploring
    assert agent.memory.frames[:19, 0, -1, 0].tolist() == [0] + [3] * 18

    for _ in range(2):
        player.reset()
        for _ in range(3):
            player.act(np.zeros((210, 160, 3), np.uint8))
        assert [frame[-1, 0] for frame in player.history.frames] == [0, 0, 3, 3]


def test_a_flickering_sprite_is_kept():
    console = AtariGames("asteroids", 1, 0, 0.0, True).consoles[0]
    console.reset()
    pooled = [console.step(0)[0] for _ in range(30)][-1]
    assert pooled.any(axis=2).sum() > console.ale.getScreenRGB().any(axis=2).sum()


@pytest.mark.parametrize("typed", ["SpaceInvaders", "space invaders", "SPACE_INVADERS"])
def test_a_game_may_be_typed_in_any_case(typed):
    assert tuned.Settings(game=typed).game == "space_invaders"


def test_a_preset_is_only_settings_and_flags_override_it(dqn):
    assert dqn("train breakout.tuned --steps 64 --preset LONG --out run").code == 0
    stored, long = RunFolder("run").read_record().settings, tuned.Settings.presets["long"]
    assert stored | long == stored | {"steps": long["steps"]}
    assert stored["steps"] == 64
    refused = dqn("train breakout.tuned --preset lnog")
    assert refused.code == 2 and "did you mean long?" in refused.err


def test_other_games_have_their_own_defaults_however_they_are_asked_for(dqn):
    general = tuned.Settings(**tuned.ANY_GAME)
    assert general != tuned.Settings() == tuned.Settings(game="Breakout")
    assert tuned.Settings(game="Pong", gamma=0.5) == replace(general, game="pong", gamma=0.5)
    assert dqn("train breakout.tuned --game pong --steps 16 --out run").code == 0
    stored = RunFolder("run").read_record().settings
    assert stored == stored | tuned.ANY_GAME | {"steps": 16}


def test_the_agent_that_ships_has_the_long_preset_with_a_wider_shift():
    recipe = tuned.Settings.presets["long"] | {"shift": 2}
    long = tuned.Settings(**recipe, seed=31, device="cpu").at_start()
    assert read_run("breakout.tuned").settings == long


@pytest.mark.parametrize("centre_rows", [False, True])
def test_a_full_row_of_bricks_is_blank_once_rows_are_centred(centre_rows):
    settings = tuned.Settings(centre_rows=centre_rows)
    states = np.zeros((2, 4, 40, 40), np.uint8)
    states[..., 30, 20] = 100  # the ball
    states[1, :, 5] = 120
    bare, bricked = Learner(tuned.network(settings), settings).features(states)
    assert np.allclose(bare, bricked, atol=1e-5) == centre_rows


def test_all_49_games_of_the_nature_paper_are_known():
    assert len(set(map(find_game, nature_scores()))) == 49


@pytest.mark.parametrize(
    "change", ["--no-replay", "--no-target-network", "--frames 2", "--caution 0.5"]
)
def test_an_experiments_switch_changes_the_run(dqn, change):
    brief = "train mountain_car.tuned --steps 8000 --learn-start 0"
    assert dqn(f"{brief} --out plain").code == dqn(f"{brief} {change} --out changed").code == 0
    plain, changed = (RunFolder(name).weights_file.read_bytes() for name in ("plain", "changed"))
    assert plain != changed
