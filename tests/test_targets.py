"""The tuned learner's equations, on numbers that can be checked by hand."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from common.events import Step, Tally
from common.graph import Session, new_graph, tf
from common.lab import template
from common.tuned.games import Outcome
from common.tuned.histogram import HistogramLearner, histogram_of, value_of
from common.tuned.learner import Learner
from common.tuned.muon import muon_step, orthogonalised
from common.tuned.replay import NStepBatch, Replay
from common.tuned.settings import TunedSettings
from common.tuned.targets import Experiences, relative, td_loss, td_target
from mountain_car import tuned

BATCH = {
    "actions": [0, 1],
    "returns": [1.0, 2.0],
    "discounts": [0.5, 0.0],  # the second experience ends its episode
    "q": [[3.0, 7.0], [1.0, 5.0]],
    "later_q": [[9.0, 0.0], [9.0, 0.0]],
    "later_q_target": [[2.0, 6.0], [10.0, 20.0]],
}


def computed(build):
    with tf.Graph().as_default(), tf.Session() as sess:
        return sess.run(build()).tolist()


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ({}, 1 + 0.5 * 6),
        ({"caution": 0.25}, 1 + 0.5 * (0.75 * 6 + 0.25 * 4)),
        ({"double_q": True}, 1 + 0.5 * 2),
        ({"action_gap": 0.25}, 1 + 0.5 * 6 - 0.25 * (7 - 3)),
    ],
)
@pytest.mark.parametrize("target", [td_target, template.target])
def test_the_target(target, changes, first):
    settings = TunedSettings(**{"action_gap": 0} | changes)
    tensors = map(tf.constant, BATCH.values())
    assert computed(lambda: target(settings, Experiences(*tensors))) == [first, 2]


@pytest.mark.parametrize(("huber", "due"), [(False, [0.25, 9]), (True, [0.125, 2.5])])
@pytest.mark.parametrize("loss", [td_loss, template.loss])
def test_the_loss(loss, huber, due):
    assert computed(lambda: loss(TunedSettings(huber=huber), tf.constant([0.5, -3.0]))) == due


def test_an_error_counts_for_more_where_little_is_left_to_win():
    q = [[3.5, 1.0], [0.0, 0.5], [-2.0, -1.0]]
    errors = computed(lambda: relative(tf.ones(3), tf.constant(q), power=0.5))
    assert errors == pytest.approx([1 / 2, 1, 2**0.5])


@pytest.mark.parametrize("shape", [(30, 4), (4, 30)])
def test_muon_keeps_each_direction_and_evens_out_their_sizes(shape):
    left, _, right = np.linalg.svd(np.random.RandomState(0).randn(*shape), full_matrices=False)
    uneven = left @ np.diag([50, 10, 2, 0.5]) @ right
    even = computed(lambda: orthogonalised(tf.constant(uneven, tf.float32)))
    assert left.T @ even @ right.T == pytest.approx(np.eye(4), abs=0.35)


def test_muon_fits_a_batch_and_moves_every_weight():
    learner = Learner(tuned.NETWORK, tuned.Settings(muon=True, action_gap=0))
    s = np.random.RandomState(0).uniform(-0.07, 0.07, (8, 1, 2))
    batch = NStepBatch(s, [0, 1] * 4, 10 * s[:, 0, 1], np.zeros(8), s, np.ones(8), slots=None)
    before = {name: w.copy() for name, w in learner.sess.get_weights().items()}
    losses = [learner.fit(batch, learning_rate=3e-3)[0].loss for _ in range(100)]
    assert losses[-1] < losses[0] / 20
    assert all((w != before[name]).any() for name, w in learner.sess.get_weights().items())


def test_muons_average_for_a_dead_unit_ends_at_zero():
    with new_graph("cpu", np.random.RandomState(0)) as device:
        gradient = tf.placeholder(tf.float32, [2, 2])
        step = muon_step(gradient, tf.Variable(tf.ones([2, 2]), name="w"), 1e-3)
        sess = Session(device, "w")
        sess.run(tf.global_variables_initializer())
    for second_unit in [1] + [0] * 1000:
        sess.run(step, {gradient: [[1, second_unit]] * 2})
    (average,) = (value for name, value in sess.get_state().items() if name != "w")
    assert average[:, 0].all() and not average[:, 1].any()


def test_a_value_comes_back_from_its_histogram():
    values = [-20, -1, -0.03, 0, 0.01, 0.5, 3, 25]
    assert computed(lambda: value_of(histogram_of(tf.constant(values)))) == pytest.approx(
        values, rel=1e-3, abs=1e-4
    )


def test_a_value_beyond_the_bins_counts_as_the_last_bin():
    far, further = computed(lambda: histogram_of(tf.constant([60.0, 1e6])))
    assert far == further and sum(far) == pytest.approx(1) and np.argmax(far) == len(far) - 1


@pytest.mark.parametrize("dueling", [True, False])
def test_the_histogram_loss_leads_each_action_to_its_own_target(dueling):
    learner = HistogramLearner(tuned.NETWORK, tuned.Settings(action_gap=0, dueling=dueling))
    s, returns = np.full((3, 1, 2), 0.01), [-2, 0.1, 10]
    batch = NStepBatch(s, [0, 1, 2], returns, np.zeros(3), s, np.ones(3), slots=None)
    assert learner.q_values(s)[0] == pytest.approx([0, 0, 0], abs=0.1)
    for _ in range(500):
        learner.fit(batch, learning_rate=3e-3)
    assert learner.q_values(s)[0] == pytest.approx(returns, rel=0.03, abs=0.02)


def test_an_update_weighs_each_error_and_takes_its_target_from_the_target_network():
    learner = Learner(tuned.NETWORK, tuned.Settings(action_gap=0))
    state = {k: np.zeros_like(v) for k, v in learner.sess.get_state().items() if "/" in k}
    state["primary_network/value/b"] += 1
    state["target_network/value/b"] += 4
    learner.sess.set_state(learner.sess.get_state() | state)
    s = np.zeros((2, 1, 2))
    batch = NStepBatch(s, [0, 1], [1, 2], [0.5, 0], s, importance=[0.5, 1.5], slots=None)
    update, td_errors = learner.fit(batch, learning_rate=0)
    assert td_errors.tolist() == [1 + 0.5 * 4 - 1, 2 - 1]
    assert update.loss == (0.5 * 2**2 + 1.5 * 1**2) / 2


def test_priorities_decide_how_often_an_experience_comes_and_how_much_it_counts():
    replay = Replay(TunedSettings(envs=2, n_step=1, frames=1, priority=0.5), (), int)
    no, rng = np.zeros(2, bool), np.random.RandomState(0)
    for _ in range(2):
        replay.add(no, no, Outcome([0, 1], no, no, no, []))
    both = replay.batch_at(np.array([0, 0]), np.array([0, 1]), None)
    replay.reprioritise(both, np.array([0.99, -15.99]))  # priorities 1 and 4
    batch = replay.sample(rng, 4000)
    second = batch.s[:, 0] == 1
    assert second.mean() == pytest.approx(4 / 5, abs=0.02)
    assert batch.importance[~second][0] / batch.importance[second][0] == pytest.approx(2)


def test_epsilon_falls_from_one_to_its_floor():
    settings = tuned.Settings(envs=10, exploration_steps=40, final_epsilon=0.2)
    events = tuned.train(tuned.build(settings), settings, Tally())
    epsilons = islice((event.epsilon for event in events if isinstance(event, Step)), 6)
    assert list(epsilons) == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0.2])


def test_settings_are_plain_data(monkeypatch):
    from breakout.tuned import Settings

    with monkeypatch.context() as patch:
        patch.setattr("ale_py.ALEInterface", None)
        changed = replace(Settings(game="krull"), game="pong", steps=500)
    assert (changed.at_start().turn, changed.at_start().decay_steps) == (True, 500)
