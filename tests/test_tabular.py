import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common import car
from common.claims import run_quietly
from common.envs.old_gym import OldMountainCar
from common.events import Tally
from tabular import q_learning, value_iteration
from tabular.lab import claims


def run(**changes):
    settings = q_learning.Settings(**changes)
    table = q_learning.build(settings)
    episodes, _ = run_quietly(q_learning.train(table, settings, Tally()))
    return table, episodes


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_run_is_the_old_stacks_bit_for_bit(reference, seed):
    old = reference(f"tabular_trace_{seed:02}")
    table, episodes = run(seed=seed, as_printed=True)
    assert [episode.line for episode in episodes] == old["lines"].tolist()
    assert np.array_equal(table.q_table, old["q_table"])
    assert table.rng.uniform() == old["next_uniform"]


def test_a_distant_seed_matches_too():
    assert [e.steps for e in claims.ten_episodes(249)] == claims.reference_steps()[249]


def test_the_true_reward_is_printed_and_tensorflow_is_never_imported(tmp_path):
    for command in (
        "tabular.value_iteration --grid 50",
        f"common.lab train tabular.q_learning --steps 10 --out {tmp_path.name}",
        "tabular.q_learning --episodes 1",
    ):
        python = [sys.executable, "-X", "importtime", "-m", *command.split()]
        done = subprocess.run(python, capture_output=True, text=True, check=True, cwd=tmp_path)
        assert "tensorflow" not in done.stderr
    assert done.stdout == "Episode 1 completed with total reward -25282 in 25282 steps\n"


def test_velocity_zero_changes_cell_with_precision():
    env, at_rest = OldMountainCar(), np.array([-0.5, 0.0])
    assert q_learning.cell(env, at_rest, q_learning.Settings())[1] == 19
    assert q_learning.cell(env, at_rest, q_learning.Settings(float32_state=True))[1] == 20


@pytest.mark.parametrize("mend", [{"terminal_mask": True}, {"decay_every": 1}])
def test_a_mend_changes_what_is_learned(mend):
    assert not np.array_equal(run(**mend)[0].q_table, run()[0].q_table)


def test_value_iteration_and_q_iteration_agree_on_frozen_lake():
    lake = value_iteration.frozen_lake(gamma=0.99)
    v, _ = value_iteration.value_iteration(lake, 1e-9)
    q, _ = value_iteration.q_iteration(lake, 1e-9)
    assert v == pytest.approx(q.max(axis=0), abs=1e-6)
    assert v[0] == pytest.approx(0.542, abs=1e-3)


def test_the_grid_finds_mountain_cars_optimum():
    assert value_iteration.MountainCarGrid(500).greedy_return() == pytest.approx(-97.1, abs=0.05)


@given(st.floats(-1.2, 0.6), st.floats(-0.07, 0.07), st.integers(0, 2))
def test_our_physics_are_gymnasiums(position, velocity, action):
    env = gym.make("MountainCar-v0").unwrapped
    env.state = (position, velocity)
    terminated = env.step(action)[2]
    state, arrived = car.drive(np.array([position, velocity]), action)
    assert state == pytest.approx(env.state, abs=1e-15)
    assert arrived == terminated
