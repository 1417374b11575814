import numpy as np
import pytest

from common.claims import run_quietly
from common.events import Tally
from mountain_car import dqn as program

ARTICLE = {
    "learning_rate": 0.001,
    "gamma": 0.9,
    "n_features": 2,
    "n_actions": 3,
    "epsilon": 0.0,
    "parameter_changing_pointer": 500,
    "memory_size": 5000,
}


def stage(data, name):
    prefix = name + "/"
    return {k.removeprefix(prefix): v for k, v in data.items() if k.startswith(prefix)}


def load(dqn, variables):
    dqn.sess.set_state(dqn.sess.get_state() | variables)


@pytest.mark.parametrize("name", ["mountaincar_dqn_fit_00", "mountaincar_dqn_fit_02"])
def test_600_fits_match_tensorflow_1(reference, capsys, name):
    old = reference(name)
    dqn = program.DQN(**ARTICLE, rng=np.random.RandomState(old["fit_seed"]))
    load(dqn, stage(old, "init"))
    dqn.memory[:], dqn.experience_counter = old["memory"], int(old["experience_counter"])

    copied_after, compared = [], 0
    for fit in range(1, 601):
        assert dqn.fit().loss == pytest.approx(old["loss"][fit - 1], rel=1e-4)
        assert dqn.epsilon == old["epsilon"][fit - 1]
        if capsys.readouterr().out == "target parameters changed\n":
            copied_after.append(fit)
        for variable, expected in stage(old, f"after_{fit}").items():
            if variable != "qtarget":
                assert dqn.sess.get_state()[variable] == pytest.approx(expected, abs=1e-5)
                compared += 1
    assert copied_after == old["target_sync_fits"].tolist()
    assert compared == 5 * 8


def test_the_loop_prints_the_old_stacks_first_line(reference):
    # Only the first: later on, one near-tie between two actions can change the whole run.
    old, settings = reference("mountaincar_dqn_run_02"), program.Settings(seed=2, episodes=1)
    dqn = program.build(settings)
    load(dqn, stage(old, "init"))
    (episode,), _ = run_quietly(program.train(dqn, settings, Tally()))
    assert episode.line == old["lines"][0]


@pytest.mark.parametrize("terminal_mask", [False, True])
def test_only_the_terminal_mask_stops_the_future_from_counting(terminal_mask):
    settings = program.Settings(
        terminal_mask=terminal_mask, parameter_changing_pointer=5, learning_rate=0.05
    )
    dqn, state = program.build(settings), np.array([0.5, 0.0])
    for action in range(3):
        dqn.store_experience(state, action, -1.0, state, terminate=True)
    for _ in range(500):
        dqn.fit()
    assert dqn.q_values(state[None]) == pytest.approx(-1 if terminal_mask else -10, abs=0.2)


@pytest.mark.parametrize("sync", [False, True])
def test_the_target_starts_with_its_own_weights_unless_synced(sync):
    dqn, states = program.DQN(**ARTICLE, sync_at_start=sync), np.ones((1, 2))
    assert np.array_equal(dqn.sess.run(dqn.qt, {dqn.st: states}), dqn.q_values(states)) == sync


def test_the_seed_decides_the_initial_weights():
    a, b, c = (program.build(program.Settings(seed=seed)) for seed in (0, 0, 1))
    states = np.ones((1, 2))
    assert np.array_equal(a.q_values(states), b.q_values(states))
    assert not np.array_equal(a.q_values(states), c.q_values(states))
    assert len(a.sess.graph.get_collection("target_network_parameters")) == 4
