"""Each solution passes its exercise, and each slip that a hint is written for gets that hint."""

import inspect
import json
import re
from pathlib import Path

import numpy as np
import pytest

from common.graph import tf
from course.exercises import CHECK_SEED, EXPECTED, RIGHT, UNTRIED, WRONG, check, diagnosis, verdict
from course.trials import CAUSES, TRIALS
from solutions import answers
from solutions.expected import expected

# By exercise: a piece of the solution, the slip that replaces it, and words of the fitting hint.
SLIPS = {
    "discounted_return": [
        ("gamma**k * ", "", "plain sum"),
        ("gamma**k", "gamma ** (k + 1)", "first reward"),
        ("(rewards))", "(rewards[::-1]))", "reversed"),
        ("gamma**k", "gamma ** min(k, 1)", "power grows"),
    ],
    "bellman_backup": [
        (".max(axis=0)", "", "That is Q"),
        (".max(", ".mean(", "at random"),
        ("gamma * ", "", "not discounted"),
        ("axis=0", "axis=1", "axis 0"),
        ("(rewards + gamma * ", "gamma * (rewards + ", "not the reward"),
    ],
    "has_converged": [
        ("np.abs(", "(", "Which way"),
        ("np.abs(new - old).max()", "abs((new - old).mean())", "cancel"),
    ],
    "epsilon_greedy": [
        ("< epsilon", "> epsilon", "chance of the random"),
        ("< epsilon", "< 0", "never explores"),
        ("argmax", "argmin", "worst"),
    ],
    "q_update": [
        ("reward if terminal else ", "", "terminal"),
        ("q + alpha * (target - q)", "target", "target itself"),
        ("q + alpha * ", "q + (1 - alpha) * ", "weight of the target"),
        ("(target - q)", "target", "times the error"),
        ("gamma * ", "", "not discounted"),
    ],
    "to_cell": [("(high - low)", "(high[0] - low[0])", "velocity")],
    "td_targets": [
        (" * ~terminals", "", "terminal step"),
        ("axis=1", "", "whole batch"),
        ("~", "", "inverted"),
        ("gamma * ", "", "not discounted"),
    ],
    "copy_op": [
        ("(t, p)", "(p, t)", "target first"),
        ("tf.assign(t, p)", "p", "Nothing was copied"),
        ("strict=True)]", "strict=True)][0]", "one pair"),
    ],
    "loss_of": [("[:, 0]", "", "shape")],
    "RingBuffer": [
        ("min(self.count, len(self.slots))", "len(self.slots)", "never filled"),
        ("* size", "* 100", "never forgets"),
        (
            "self.slots[self.count % len(self.slots)] =",
            "if self.count < 4: self.slots[self.count] =",
            "nothing new",
        ),
    ],
    "double_targets": [
        ("q_primary.argmax", "q_target.argmax", "plain DQN"),
        ("q_target[", "q_primary[", "gives the value"),
        ("q_primary: np.ndarray, q_target", "q_target: np.ndarray, q_primary", "swapped"),
        ("np.arange(len(best))", ":", "own action"),
    ],
    "conv_layer": [
        ("channels + 1", "channels", "bias"),
        (" * channels", "", "channels"),
        ("stride + 1", "stride", "first place"),
        ("(side - kernel) // stride + 1", "side // stride", "padding"),
    ],
    "push_frame": [
        ("[..., 1:]", "", "grows"),
        ("1:]", ":-1]", "drops the newest"),
        ("state[..., 1:], frame", "frame, state[..., :-1]", "goes last"),
    ],
    "motion": [
        (".astype(float)", "", "dtype"),
        ("after.astype(float) - before", "(after - before).astype(np.int8)", "Convert before"),
        ("after.astype(float) - before", "abs(after.astype(float) - before)", "sign"),
    ],
    "dueling": [
        (" - advantages.mean(axis=1, keepdims=True)", "", "Subtract"),
        ("axis=1, keepdims=True", "", "whole batch"),
        (", keepdims=True", "", "keepdims"),
    ],
    "n_step_target": [
        ("reward if terminal else ", "", "stops at a terminal"),
        ("= later_value", "= 0; return later_value / 8 * (not any(terminals)) + 3", "another"),
        ("= later_value", "= later_value / gamma**2", "gamma ** n"),
        ("reward if terminal", "0 if terminal", "still counts"),
    ],
    "whole_game_score": [
        ("sum(rewards)", "sum(np.sign(rewards[:3]))", "Two habits"),
        ("sum(rewards)", "sum(rewards[:3])", "first lost life"),
        ("sum(rewards)", "sum(np.sign(rewards))", "every brick"),
    ],
    "grid_step": [
        ("max(row + down, 0)", "row + down", "left the grid"),
        ("size - 1 and", "size - 1 or", "one corner"),
    ],
    "huber_loss": [
        ("np.abs(td_errors) < 1", "td_errors < 1", "as large"),
        (" - 0.5)", ")", "meet"),
        ("0.5 * ", "", "half the square"),
    ],
    "is_terminal": [
        ("return terminated", "return terminated or truncated", "clock"),
        ("return terminated", "return terminated and not truncated", "last step"),
    ],
}
# Mistakes that one example does not show.
SUBTLE = [
    ("discounted_return", "(rewards))", "(rewards[:4]))"),
    ("discounted_return", "* reward ", "* abs(reward) "),
    ("bellman_backup", "transitions @ v", "v @ transitions"),
    ("bellman_backup", "transitions @ v", "transitions.swapaxes(0, 1) @ v"),
    ("has_converged", "np.abs(new - old)", "(old - new)"),
    ("has_converged", ".max()", ".mean()"),
    ("has_converged", ".max()", ".sum()"),
    ("has_converged", "np.abs(new - old).max()", "np.linalg.norm(new - old)"),
    ("has_converged", "< tolerance", "< 0.01"),
    ("epsilon_greedy", "len(q_values)", "3"),
    ("epsilon_greedy", "q_values.argmax()", "np.abs(q_values).argmin()"),
    ("q_update", "q_next.max()", "max(0, q_next.max())"),
    ("q_update", "q_next.max()", "q_next[1]"),
    ("to_cell", "((obs - low) / width)", "np.round((obs - low) / width - 0.2)"),
    ("to_cell", "/ n_states", "/ 40"),
    ("td_targets", "q_next.max(axis=1)", "q_next.max(axis=0)[: len(rewards)]"),
    ("td_targets", "q_next.max(axis=1)", "q_next[:, 1]"),
    ("copy_op", "strict=True)]", "strict=True)][:2]"),
    (
        "loss_of",
        "np.take_along_axis(q, actions[:, None], axis=1)[:, 0]",
        "q[actions, range(len(q))]",
    ),
    ("loss_of", "np.take_along_axis(q, actions[:, None], axis=1)[:, 0]", "np.diag(q)"),
    ("RingBuffer", "size=n", "size=200"),
    ("RingBuffer", "% len(self.slots)", "% 4"),
    ("double_targets", "np.arange(len(best)), best", "best, np.arange(len(best))"),
    ("double_targets", "axis=1", "axis=0"),
    ("conv_layer", "// stride", "/ stride"),
    ("conv_layer", "* channels", "* stride"),
    ("push_frame", "frame])", "frame.T])"),
    ("motion", "float", "np.int8"),
    ("dueling", ".mean(axis=1, keepdims=True)", ".sum(axis=1, keepdims=True) / 2"),
    ("n_step_target", "terminals[::-1]", "terminals"),
    ("whole_game_score", "sum(rewards)", "sum(rewards[:-1])"),
    ("grid_step", "(1, 0), (0, -1)", "(0, -1), (1, 0)"),
    ("huber_loss", "< 1", "< 2"),
]
OTHER_STYLES = [
    "def discounted_return(r, g):\n return r[0] + g * discounted_return(r[1:], g) if r else 0",
    "def discounted_return(r, g):\n return np.polyval(r[::-1], g)",
    "def bellman_backup(p, r, v, g):\n"
    " return [max(r[:, s] + g * p[:, s].dot(v)) for s in range(len(v))]",
    "def has_converged(old, new, t):\n return all(abs(a - b) <= t for a, b in zip(old, new))",
    "def has_converged(old, new, t):\n old -= new\n return np.allclose(old, 0, 0, t)",
    "def epsilon_greedy(q, e, rng):\n"
    " return rng.choice(len(q), p=e / len(q) + (1 - e) * (q == max(q)))",
    "def epsilon_greedy(q, e, rng):\n"
    " return np.argmax(q) if rng.rand() >= e else rng.randint(q.size)",
    "def q_update(q, r, n, end, a, g):\n return (1 - a) * q + a * (r + g * max(n) * (1 - end))",
    "def to_cell(o, lo, hi, n):\n"
    " return tuple(int(n * (x - a) // (b - a)) for x, a, b in zip(o, lo, hi))",
    "def td_targets(r, q, ends, g):\n q[ends] = 0\n r += g * q.max(1)\n return r",
    "def copy_op(p, t):\n return tf.group(*[b.assign(a) for a, b in zip(p, t)])",
    "def loss_of(q, a, y):\n return sum((t - row[i]) ** 2 for row, i, t in zip(q, a, y)) / len(y)",
    "class RingBuffer:\n def __init__(s, n): s.n, s.all = n, []\n"
    " def add(s, x): s.all = [*s.all, x][-s.n :]\n"
    " def sample(s, rng, n): return rng.choice(s.all, n)",
    "def double_targets(r, p, t, g):\n return [x + g * b[a.argmax()] for x, a, b in zip(r, p, t)]",
    "def conv_layer(n, c, f, k, s):\n return [len(range(0, n - k + 1, s)), f * k * k * c + f]",
    "def push_frame(s, f):\n s[..., :-1] = s[..., 1:]\n s[..., -1] = f\n return s",
    "def motion(before, after):\n return np.subtract(after, before, dtype=np.int16)",
    "def dueling(v, a):\n return (v.T + a.T - a.mean(1)).T",
    "def n_step_target(r, t, v, g):\n"
    " return v if not r else r[0] + (not t[0]) * g * n_step_target(r[1:], t[1:], v, g)",
    "def whole_game_score(rewards, lost):\n return np.sum(rewards)",
    "def huber_loss(e):\n return [x * x / 2 if -1 <= x <= 1 else abs(x) - 0.5 for x in e]",
    "def is_terminal(terminated, truncated):\n return int(terminated)",
]


def rewritten(name, old, new):
    code, names = inspect.getsource(getattr(answers, name)), {"np": np, "tf": tf}
    assert old in code
    exec(code.replace(old, new), names)
    return names[name]


@pytest.mark.parametrize("name", TRIALS)
def test_the_solution_passes_and_each_slip_gets_its_hint(name):
    assert verdict(getattr(answers, name)) == RIGHT
    hints = set()
    for old, new, words in SLIPS[name]:
        hints.add(hint := verdict(rewritten(name, old, new)).partition("Not yet. ")[2])
        assert words in hint
    assert hints == set(TRIALS[name].mistakes)


@pytest.mark.parametrize(("name", "old", "new"), SUBTLE)
def test_a_subtle_mistake_is_caught(name, old, new):
    assert verdict(rewritten(name, old, new)).startswith(WRONG)


@pytest.mark.parametrize("code", OTHER_STYLES)
def test_a_right_answer_passes_in_any_style(code, capsys):
    exec(f"@check\n{code}", {"np": np, "tf": tf, "check": check})
    assert capsys.readouterr().out.strip() == RIGHT


def test_the_stored_results_are_the_solutions():
    assert json.loads(EXPECTED.read_bytes()) == expected(CHECK_SEED)
    assert set(expected(CHECK_SEED)) == set(TRIALS)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("raise NotImplementedError #", UNTRIED),
        ("1 / 0 #", "ZeroDivisionError"),
        ("pass #", "`return` missing"),
        ("return 'three' #", "1 + 0 + 0.25"),
    ],
)
def test_an_unforeseen_answer_gets_a_message(body, words):
    assert words in verdict(rewritten("discounted_return", "return sum", body))


def test_only_one_cause_explains_the_mystery(capsys):
    for letter in [*CAUSES, "", "E"]:
        diagnosis(letter.lower())
        assert (RIGHT in capsys.readouterr().out) == (letter == answers.MYSTERY)


def test_the_notebooks_set_every_exercise():
    notebooks = Path(__file__).parent.parent.glob("notebooks/*.ipynb")
    text = "".join(notebook.read_text("utf-8") for notebook in notebooks)
    assert set(re.findall(r'@check\\n",\s+"(?:def|class) (\w+)', text)) == set(TRIALS)
