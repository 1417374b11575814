"""The one recipe, on environments as students write them."""

import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from conftest import assert_refused, outcome
from distributed import LocalCluster
from gymnasium import spaces

from common.claims import run_quietly
from common.events import Tally
from common.lab import evaluate, load_agent, resume, train
from common.program.errors import UserError
from common.tuned.any_env import AnyEnvironment, recipe
from common.tuned.any_env.recipe import adapted

HOMEWORK = Path(__file__).parent.parent / "benchmarks" / "homework.py"
BRIEF = {
    "steps": 640,
    "learn_start": 0,
    "batch_size": 8,
    "hold": 1,
    "exploration_steps": 10**4,
    "progress": False,
}


class Cue(gym.Env):
    """One step: the observation says which of two actions pays."""

    def __init__(self, space, cues, actions=None, pay=1.0):
        self.observation_space, self.cues, self.pay = space, cues, pay
        self.action_space = actions or spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(2)
        return self.cues[self.cue], {}

    def step(self, action):
        assert self.action_space.contains(action)
        right = np.sum(action - getattr(self.action_space, "start", 0)) % 2 == self.cue
        return self.cues[self.cue], self.pay * right, True, False, {}


PICTURES = np.eye(2, 24 * 24 * 3, dtype=np.uint8).reshape(2, 24, 24, 3) * 255
NESTED = spaces.Dict(
    a=spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)]), b=spaces.Box(0, 1)
)
CUES = {
    "unbounded": (spaces.Box(-np.inf, np.inf, (1, 1), float), [[[1e9]], [[1e9 + 1]]]),
    "scalar": (spaces.Box(0, 1, ()), [0.0, 1e-6]),
    "picture": (spaces.Box(0, 255, (24, 24, 3), np.uint8), PICTURES),
    "discrete": (spaces.Discrete(2, start=-5), [-5, -4], spaces.Discrete(300, start=-7), 1e6),
    "many categories": (spaces.Discrete(5000), [17, 4999], None, 1e-6),
    "multi": (spaces.MultiDiscrete([2, 3]), [[1, 0], [1, 2]], spaces.MultiDiscrete([2, 2])),
    "nested": (NESTED, [{"a": (2, [0, i]), "b": [0.5]} for i in (0, 1)]),
}


@pytest.mark.parametrize("arguments", CUES.values(), ids=CUES)
def test_any_space_and_any_scale_is_learned(dqn, arguments):
    env = Cue(*arguments)
    run = train(lambda: Cue(*arguments), steps=9000, learn_start=0, batch_size=32, progress=False)
    assert evaluate(run, games=20)["min"] == env.pay
    env.step(run.agent.act(env.reset()[0]))
    assert run.agent.q_values.max() == pytest.approx(env.pay, rel=0.5)


def test_cart_pole_is_solved_and_has_the_whole_lab(dqn):
    assert dqn("train cartpole-v1 --double-q --huber").code == 0
    run = "runs/CartPole-v1-seed0"
    result = evaluate(run, games=10)
    assert (
        result["mean"] > 475 == result["reference"]["solved"] > 40 > result["reference"]["random"]
    )
    assert dqn("report", run).code == 0
    assert "above solved (475)" in Path(run, "report.html").read_text("utf-8")


def test_an_environment_with_no_limit_and_no_picture_can_be_scored_and_watched(dqn, monkeypatch):
    monkeypatch.setattr("common.tuned.any_env.program.SCORING_LIMIT", 30)
    dqn("train WindyGrid-v0 --steps 64 --time-limit 5 --out run --code", HOMEWORK)
    assert "mean      -30.0" in dqn("eval run --code", HOMEWORK).out
    assert dqn("watch run --gif game.gif --code", HOMEWORK).code == 0


@pytest.mark.parametrize("env", ["Taxi-v4", "Acrobot-v1", "FrozenLake-v1"])
def test_resume_is_exact(dqn, capsys, env):
    settings = BRIEF | {"decay_steps": 2000, "exploration_steps": 900, "envs": 4}
    parts = resume(train(env, **settings), steps=2400)
    assert outcome(parts.folder.path) == outcome(
        train(env, **settings | {"steps": 2400}).folder.path
    )
    assert "no longer identical" not in capsys.readouterr().err


def test_a_resume_keeps_the_settings_that_the_recipe_chose(dqn, monkeypatch):
    settings = BRIEF | {"decay_steps": 1280}
    unbroken, run = (
        train("CartPole-v1", **settings | {"steps": 1280}),
        train("CartPole-v1", **settings),
    )
    assert run.settings.action_gap is None and run.record.chosen["action_gap"] == 0.7
    assert "hold" not in run.record.chosen  # it was given

    monkeypatch.setattr(recipe, "adapted", lambda given, *_: adapted(given, True, True))
    assert outcome(resume(run, steps=1280).folder.path) == outcome(unbroken.folder.path)


def test_only_a_long_episode_repeats_its_random_actions():
    settings = recipe.Settings(envs=8, hold=1, long_episode=100, learn_start=10**6)
    program = AnyEnvironment("MountainCar-v0")
    agent = program.build(settings)
    run_quietly(program.train(agent, agent.settings, Tally()), 8 * 600)
    actions, ages = agent.memory.actions[:600], agent.memory.ages[:600]
    repeated = actions == np.roll(actions, 1, axis=0)
    assert repeated[ages <= 100].mean() < 0.5 and repeated[ages > 100].mean() > 0.85
    assert repeated[(ages > 2) & (ages < 8)].mean() < 0.6  # none is left over from the last episode


def test_a_replay_that_does_not_match_is_reported_and_the_run_goes_on(dqn, capsys):
    seeds = itertools.count()

    class Unseeded(gym.Wrapper):
        def reset(self, seed=None, options=None):
            return self.env.reset(seed=next(seeds))

    run = resume(train(lambda: Unseeded(gym.make("CartPole-v1")), **BRIEF), steps=1280)
    assert "gave another episode" in capsys.readouterr().err and run.record.finished_at == 1280


STUDENTS = """
import gymnasium as gym
import numpy as np

class Walk(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 9, (1,)), gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.x = 0
        return [self.x], {}

    def step(self, action):
        self.x += action
        return [self.x], -1, self.x == 9, False, {}

gym.register("Walk-v0", Walk)
"""


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Discrete(2)", "Box(-1, 1)", ["continuous actions"]),
        ("Walk(gym.Env)", "Walk", ["not a gymnasium.Env"]),
        ("self, seed=None, options=None", "self", ["reset does not take seed"]),
        ("[self.x], {}", "[self.x]", ["reset did not return (observation, info)"]),
        ("False, {}", "{}", ["4 values", "truncated"]),
        ("-1, self", "np.nan if self.x == 5 else -1, self", ["reward nan"]),
        ("-1, self", "None, self", ["reward None"]),
        ("[self.x], -1", "[self.x, 0], -1", ["observation_space", "shape (1,)"]),
        ("Box(0, 9,", "Box(0, 5,", ["gave 6 as number 0", "from 0 to 5"]),
        ("Box(0, 9, (1,))", "MultiDiscrete([9])", ["gave [9]", "MultiDiscrete([9])"]),
        ("Box(0, 9, (1,))", "Text(5)", ["Text", "Box, Discrete"]),
        ("Box(0, 9, (1,))", "Box(0, 9, (999, 999))", ["998,001 numbers"]),
    ],
)
def test_a_usual_mistake_gets_one_line(dqn, old, new, words):
    assert old in STUDENTS
    Path("walk.py").write_text(STUDENTS.replace(old, new))
    assert_refused(dqn("train Walk-v0 --code walk.py"), *words)
    assert not Path("runs").exists()


def test_one_of_gymnasiums_own_environments_may_leave_its_box(dqn):
    """As LunarLander does, when random play holds its engine on."""

    def narrow():
        env = gym.make("CartPole-v1", disable_env_checker=True)
        env.unwrapped.observation_space = spaces.Box(-0.1, 0.1, (4,))
        return env

    assert train(narrow, **BRIEF).record.finished_at


def test_a_missing_box2d_gets_its_cure(dqn, monkeypatch):
    for name in [name for name in sys.modules if "envs.box2d" in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    assert_refused(dqn("train LunarLander-v3"), "pip install ufal.pybox2d")


@pytest.mark.parametrize(
    ("old", "new", "last_line"),
    [
        ("self.x += action", "self.x += {0: 0}[action]", "KeyError"),
        ("self.x = 0", "self.x = open('map.txt')", "FileNotFoundError"),
        ("self.x = 0", "self.x = = 0", "SyntaxError"),
    ],
)
def test_the_users_own_error_shows_their_traceback(dqn, old, new, last_line):
    Path("walk.py").write_text(STUDENTS.replace(old, new))
    result = dqn("train Walk-v0 --code walk.py")
    assert result.code == 1 and new in result.err and "common" not in result.err
    assert result.err.splitlines()[-1].startswith(last_line)


def test_code_runs_only_when_the_user_names_it(dqn, monkeypatch):
    Path("walk.py").write_text(STUDENTS + "open('ran', 'w').close()")
    dqn("train Walk-v0 --code walk.py --steps 640 --hold 1 --exploration-steps 1e4 --out run")
    monkeypatch.syspath_prepend(".")
    Path("ran").unlink()
    del gym.registry["Walk-v0"], sys.modules["walk"]
    record = Path("run/settings.json").read_text()
    for name in ("Walk-v0", "walk:Walk-v0", "walk.py", "walk", "walk()"):
        Path("run/settings.json").write_text(record.replace("Walk-v0", name))
        for command in ("resume", "eval", "watch"):
            assert_refused(dqn(command, "run"), "--code")
        assert dqn("report run").code == 0
    assert "<img" in Path("run/report.html").read_text("utf-8") and not Path("ran").exists()


def test_a_new_program_works_and_its_edits_are_noticed(dqn):
    file, train_it = Path("我的 dqn.py"), ["--steps", "3200", "--hidden", "16", "--out", "run"]
    assert dqn("new", file).code == 0
    assert_refused(dqn("new", file), "already exists")
    assert "Units in the first" in dqn("train", file, "--help").out
    assert dqn("train", file, *train_it).code == 0
    assert load_agent("run", code=file).act(np.zeros(4)) in (0, 1)
    first = train(file, **BRIEF)
    assert train(file, **BRIEF).folder.path == first.folder.path
    sweep = ["--steps", "64", "--seeds", "1", "--out", "sweep"]
    assert dqn("sweep", file, *sweep).code == 0

    file.write_text(file.read_text("utf-8").replace("return tf.square", "return tf.abs"), "utf-8")
    assert outcome(train(file, **BRIEF).folder.path) != outcome(first.folder.path)
    assert_refused(dqn("resume run --steps 6400 --code", file), "code has changed")
    assert_refused(dqn("sweep", file, *sweep), "other code")


def test_an_edit_to_an_imported_file_is_noticed(dqn):
    Path("costs.py").write_text("STEP = -1")
    Path("walk.py").write_text("from costs import STEP" + STUDENTS.replace("-1,", "STEP,"))
    assert train("Walk-v0", code="walk.py", **BRIEF).episodes["score"].max() > -20
    Path("costs.py").write_text("STEP = -100")
    assert train("Walk-v0", code="walk.py", **BRIEF).episodes["score"].max() <= -900


def test_a_cell_that_is_run_again_finds_its_run_unless_it_was_edited(dqn):
    def run_cell(text):
        names = {"__name__": "__main__"}
        exec(text.partition("gym.register")[0] + "make = lambda: Walk()", names)
        return train(names["make"], **BRIEF).folder.path

    assert run_cell(STUDENTS) == run_cell(STUDENTS) != run_cell(STUDENTS.replace("-1,", "-2,"))


def test_an_edit_to_our_own_code_is_noticed(tmp_path):
    root = Path(__file__).parent.parent
    for package in ("common", "tabular", "mountain_car"):
        shutil.copytree(root / package, tmp_path / package)
    script = """if True:
        from pathlib import Path
        from common.lab import train
        print(train("tabular.q_learning", steps=9, progress=False).folder, flush=True)
        file = Path("tabular/q_learning.py")
        file.write_bytes(file.read_bytes().replace(b"= reward +", b"= 2 * reward +"))
        train("tabular.q_learning", steps=9, progress=False)"""
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    before, after = (subprocess.run([sys.executable, "-c", script], **options) for _ in range(2))
    assert "was edited after it was loaded; restart" in before.stderr
    assert after.returncode == 0 and after.stdout != before.stdout


def test_an_unknown_setting_is_refused(dqn):
    with pytest.raises(UserError, match="did you mean learning_rate"):
        train("CartPole-v1", learning_rte=1)


def test_a_cluster_gets_the_users_code(dqn):
    Path("costs.py").write_text("STEP = -1")
    Path("walk.py").write_text("from costs import STEP" + STUDENTS.replace("-1,", "STEP,"))
    options = {
        "host": "127.0.0.1",
        "processes": False,
        "protocol": "tcp",
        "dashboard_address": None,
    }
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        command = "sweep Walk-v0 --code walk.py --steps 6400 --seeds 1 --scheduler"
        assert "| -9.0" in dqn(command, cluster.scheduler_address).out


def test_a_reward_that_random_play_never_saw_is_scaled_when_it_comes(dqn):
    class Late(Cue):
        steps = 0

        def step(self, action):
            self.steps += 1
            self.pay = 1e5 * (self.steps > 80)
            return super().step(action)

    run = train(lambda: Late(spaces.Discrete(2), [0, 1]), steps=12_000, progress=False)
    assert [run.agent.act(0), run.agent.act(1)] == [0, 1]
    assert run.agent.q_values.max() == pytest.approx(1e5, rel=0.5)
