"""Each solution passes its exercise, and each slip that a hint is written for gets that hint."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

from common.graph import tf
from course.exercises import RIGHT, UNTRIED, diagnosis, verdict
from course.trials import CAUSES, TRIALS
from solutions import answers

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
}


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
