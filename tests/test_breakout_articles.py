import zlib
from pathlib import Path

import numpy as np
import pytest

from breakout import dqn, nature_dqn, random_play
from common.claims import run_quietly
from common.envs.atari import Atari
from common.events import Tally
from common.memory import Batch
from common.preprocessing import as_bytes, preprocessing_image

FRAMES = sorted(f.stem for f in (Path(__file__).parent / "reference").glob("preprocess_*.npz"))


@pytest.mark.parametrize("name", FRAMES)
def test_preprocessing_is_imresize_bit_for_bit(reference, name):
    old = reference(name)
    assert np.array_equal(preprocessing_image(old["frame"]), old["output"])
    assert np.array_equal(as_bytes(old["output"]) / 255, old["output"])


def test_the_emulator_gives_the_old_frames(reference):
    old = reference("breakout_emulator_00")
    game = Atari("breakout", np.random.RandomState(0), frame_skip=1, max_pool=False, noops=0)
    assert zlib.crc32(game.reset()) == old["frame_crc32"][0]
    for i, action in enumerate(old["actions"]):
        screen, reward = game.step(action)
        ours = zlib.crc32(screen), reward, game.ale.lives(), game.over
        assert ours == (
            old["frame_crc32"][i + 1],
            *(old[k][i] for k in ("reward", "lives", "done")),
        )


def assert_weights(old, stage, name, now, initial, atol, rtol):
    sample = now.ravel()[np.linspace(0, now.size - 1, min(now.size, 256)).astype(int)]
    assert sample == pytest.approx(old[f"after_{stage}/{name}/sample"], abs=atol)
    moved = np.abs(now - initial).sum(dtype=np.float64)
    assert moved == pytest.approx(old[f"after_{stage}/{name}/delta_abs_sum"], rel=rtol)


def test_the_nature_network_updates_as_on_tensorflow_1(reference):
    old, agent = reference("nature_net_00"), nature_dqn.Agent(n_actions=4)
    rs = np.random.RandomState(old["seed"])
    initial = {
        w.op.name: (rs.standard_normal(w.shape) * 0.02).astype(np.float32)
        for w in [*agent.w.values(), *agent.t_w.values()]
    }
    agent.sess.set_state(agent.sess.get_state() | initial)
    s_t, s_t_plus_1 = (rs.randint(0, 256, (32, 84, 84, 4)) / 255.0 for _ in range(2))
    batch = Batch(s_t, old["action"], old["reward"], s_t_plus_1, old["terminal"])
    agent.memory.sample = lambda: batch

    for update in range(5):
        assert agent.q_values(s_t) == pytest.approx(old["q"][update], abs=1e-6)
        assert agent.q_learning_mini_batch().loss == pytest.approx(old["loss"][update], rel=1e-5)
    for name, w in agent.w.items():
        assert_weights(old, 5, name, agent.sess.run(w), initial[w.op.name], 2e-8, 1e-4)


def test_the_52_million_network_updates_as_on_tensorflow_1(reference):
    old, agent = reference("breakout_net_00"), dqn.build(dqn.Settings())
    rs, variables = np.random.RandomState(old["seed"]), agent.sess.weights
    assert list(variables) == old["variables"].tolist()
    limits = [0.08, 0.05, 0.05, 0.05, 0.004, 0.05, 0.2, 0.05]
    initial = {
        name: rs.uniform(-limit, limit, w.shape).astype(np.float32)
        for (name, w), limit in zip(variables.items(), limits, strict=True)
    }
    agent.sess.set_weights(initial)
    s = rs.randint(0, 256, (2, 80, 80, 4)) / 255.0

    for update in range(2):
        qtarget = agent.q_values(s).copy()
        assert qtarget == pytest.approx(old["q"][update], abs=1e-4)
        qtarget[np.arange(2), old["action"]] = old["y"]
        _, loss = agent.sess.run([agent.train, agent.loss], {agent.s: s, agent.qtarget: qtarget})
        assert loss == pytest.approx(old["loss"][update], rel=1e-4)
    for name, now in agent.sess.get_weights().items():
        assert_weights(old, 2, name, now, initial[name], 1e-5, 3e-3)

    agent.sess.set_weights({name: np.zeros_like(w) for name, w in initial.items()})
    assert agent.q_values(s) == pytest.approx(1e-6)  # add_layer's eps


def test_the_first_article_trains_and_copies_its_target():
    settings = dqn.Settings(steps=205, learn_start=199, fit_every=200)
    agent = dqn.build(settings)
    run_quietly(dqn.train(agent, settings, Tally()), settings.budget)
    assert (agent.learning_counter, agent.epsilon) == (1, settings.epsilon_incrementer)
    s = agent.sample().s[:1]
    assert np.array_equal(agent.sess.run(agent.qt, {agent.st: s}), agent.q_values(s))
    assert agent.memory.time <= 205 + 2  # each frame is stored once


@pytest.mark.parametrize("extras", [False, True])
def test_the_second_article_trains_and_copies_its_target(extras):
    options = dict.fromkeys(["double_q", "dueling", "huber"], extras)
    settings = nature_dqn.Settings(learn_start=260, target_q_update_step=300, **options)
    agent = nature_dqn.build(settings)
    before = agent.sess.run(agent.t_w)["q_w"].copy()
    run_quietly(nature_dqn.train(agent, settings, Tally()), 300)
    learned, target = agent.sess.run(agent.w), agent.sess.run(agent.t_w)
    assert not np.array_equal(learned["q_w"], before)
    assert all(np.array_equal(learned[name], target[name]) for name in learned)
    lost_lives = agent.memory.terminals.sum()
    assert lost_lives >= 5 and (agent.memory.rewards == -1).sum() == lost_lives


def test_random_play_prints_its_line_only_for_whole_games():
    def first_line(**changes):
        settings = random_play.Settings(episodes=1, **changes)
        return run_quietly(random_play.play(settings))[0][0].line

    assert first_line().startswith("Game 1: score")
    assert first_line(max_steps=10_000).startswith("Episode finished after")
