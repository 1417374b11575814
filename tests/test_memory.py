import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.epsilon import linear
from common.memory import ReplayMemory
from common.tuned.games import Outcome
from common.tuned.replay import Replay
from common.tuned.settings import TunedSettings

ENDINGS = ["", "", "", "", "lost life", "game over", "time limit"]


def play(rng, length):
    """One game's steps, as plain dicts. The step after an ending opens the next game."""
    steps, ending = [], "game over"
    for _ in range(length):
        first = ending in ("game over", "time limit")
        ending = "" if first else rng.choice(ENDINGS)
        terminal = ending in ("lost life", "game over")
        drawn = {
            "action": rng.randint(4),
            "reward": rng.randint(-1, 2),
            "explored": rng.rand() < 0.2,
        }
        steps.append({"first": first, "terminal": terminal, **drawn})
    return steps


def slow_state(steps, t, frames):
    times = [t]
    while len(times) < frames:
        times.insert(0, times[0] if steps[times[0]]["first"] else times[0] - 1)
    return times


def slow_target(steps, t, n_step, gamma):
    total, discount = 0.0, 1.0
    for k in range(n_step):
        step = steps[t + 1]
        if k and (step["first"] or step["explored"]):
            break
        total, discount, t = total + discount * step["reward"], discount * gamma, t + 1
        if step["terminal"]:
            return total, 0.0, t
    return total, discount, t


@given(
    seed=st.integers(0, 2**31),
    length=st.integers(12, 250),
    n_step=st.integers(1, 10),
    frames=st.integers(1, 4),
    envs=st.integers(1, 3),
    gamma=st.floats(0, 1),
)
def test_n_step_batches_match_a_slow_version(seed, length, n_step, frames, envs, gamma):
    rng = np.random.RandomState(seed)
    settings = TunedSettings(
        memory_size=100, batch_size=8, n_step=n_step, frames=frames, envs=envs, gamma=gamma
    )
    replay, games = Replay(settings, (2,), int), [play(rng, length) for _ in range(envs)]
    for t in range(length):
        now = {key: np.array([game[t][key] for game in games]) for key in games[0][0]}
        labels = np.array([[t, game] for game in range(envs)])  # a frame says which one it is
        outcome = Outcome(labels, now["reward"], now["terminal"], now["first"], [])
        replay.add(now["action"], now["explored"], outcome)

    for wait in (1, 3):
        dry = [not any(step["reward"] for step in game[-wait:]) for game in games]
        assert replay.unrewarded(wait).tolist() == dry

    batch = replay.sample(rng, 64)
    for i, (t, game) in enumerate(batch.s[:, -1]):
        steps = games[game]
        total, discount, later = slow_target(steps, t, n_step, gamma)
        assert not steps[t + 1]["first"]
        assert batch.s[i].tolist() == [[x, game] for x in slow_state(steps, t, frames)]
        assert batch.later_s[i].tolist() == [[x, game] for x in slow_state(steps, later, frames)]
        assert batch.actions[i] == steps[t + 1]["action"]
        assert (batch.returns[i], batch.discounts[i]) == pytest.approx((total, discount))


@given(st.lists(st.integers(1, 12), min_size=1, max_size=19), st.integers(8, 60))
def test_a_state_never_spans_two_episodes_or_the_write_position(lengths, size):
    memory = ReplayMemory(size, 4, (1, 1), 64, np.random.RandomState(0))
    label, start_of = 0, {}
    for length in lengths:
        start = label
        memory.begin(np.full((1, 1), start / 255))
        for label in range(start + 1, start + length + 1):
            memory.add(np.full((1, 1), label / 255), label, label % 4, label == start + length)
            start_of[label] = start
        label += 1

    for s, action, reward, s_, _ in zip(*memory.sample(), strict=True):
        newest = int(reward)
        expected = np.maximum(np.arange(newest - 4, newest + 1), start_of[newest])
        assert np.rint(s.ravel() * 255).tolist() == expected[:-1].tolist()
        assert np.rint(s_.ravel() * 255).tolist() == expected[1:].tolist()
        assert action == newest % 4


def test_every_step_in_a_full_ring_can_be_drawn():
    memory = ReplayMemory(20, 4, (1, 1), 2000, np.random.RandomState(0))
    for label in range(50):
        memory.add(np.zeros((1, 1)), label, 0, False)
    assert set(memory.sample().reward) == set(range(34, 50))


def test_frames_survive_being_saved_in_blocks(monkeypatch):
    monkeypatch.setattr("common.memory.BLOCK_BYTES", 30)
    rng = np.random.RandomState(0)
    saved, restored = (ReplayMemory(50, 4, (2, 2), 1, rng) for _ in range(2))
    for _ in range(77):
        saved.add(rng.rand(2, 2), 0, 0, False)
    restored.set_state(saved.get_state())
    assert np.array_equal(restored.frames, saved.frames)


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 10**6), st.integers(-10, 10**7))
def test_a_schedule_runs_straight_between_its_ends(start, end, length, step):
    expected = np.interp(step, [0, length], [start, end])
    assert linear(start, end, length, step) == pytest.approx(expected, abs=1e-12)
