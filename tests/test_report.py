import base64
import io
import json
import re
import shutil
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from breakout.lab import probe
from breakout.lab.task import PROTOCOLS
from common.lab import load_agent, programs
from common.lab.play import NotedGame
from common.lab.report.curves import POINTS, curve, normal_band, smoothed
from common.lab.report.diagnosis import diagnose, verdict
from common.lab.report.runs import grouped, read_runs
from common.lab.runs.agents import bundled
from common.lab.runs.data import read_run
from common.lab.runs.folder import RunFolder


def images(page):
    found = re.findall(r'src="data:image/\w+;base64,([^"]+)"', Path(page).read_text("utf-8"))
    return [Image.open(io.BytesIO(base64.b64decode(data))) for data in found]


def test_a_breakout_report_is_whole_and_small(dqn, monkeypatch):
    monkeypatch.setitem(PROTOCOLS["nature"][1], "frame_limit", 1200)
    assert dqn("report breakout.tuned").code == 0
    assert len(images("report.html")) == 8 + 5 and Path("report.html").stat().st_size < 5e6
    assert "http" not in re.sub('"data:[^"]+"', "", Path("report.html").read_text("utf-8"))


def test_a_folders_name_stays_text_and_an_empty_log_gets_a_page(dqn):
    dqn("train tabular.q_learning --steps 10 --out", "a&b 小车")
    assert dqn("report", "a&b 小车").code == 0
    page = Path("a&b 小车/report.html").read_text("utf-8")
    assert "a&amp;b 小车" in page and "No episode has finished" in page


def test_runs_are_grouped_by_what_differs(dqn):
    for seed, gamma in [(0, 0.9), (1, 0.9), (0, 0.5)]:
        dqn(f"train tabular.q_learning --steps 10 --seed {seed} --gamma {gamma}")
    sizes = {label: len(runs) for label, runs in grouped(read_runs(["runs"])).items()}
    assert sizes == {"gamma=0.9": 2, "gamma=0.5": 1}


def test_a_long_log_makes_no_more_points():
    run = read_run("mountain_car.tuned")
    long = replace(run, episodes=run.episodes.repeat(12))
    steps, scores = smoothed(long, "score", "total_steps")
    assert len(long.episodes) > 100_000 and len(steps) <= POINTS and scores[-1] > scores[0]


@pytest.mark.parametrize(
    ("first", "last", "scale"), [(1.6, 1.5, "linear"), (100, 0.1, "log"), (0, 0, "linear")]
)
def test_only_a_loss_that_changes_tenfold_gets_a_log_scale(first, last, scale):
    run = read_run("breakout.tuned")
    run.episodes["loss"] = np.linspace(first, last, len(run.episodes))
    (axes,) = curve([run], "loss").axes
    assert axes.get_yscale() == scale


@pytest.mark.parametrize("name", ["breakout.tuned", "mountain_car.tuned"])
def test_default_settings_have_a_band(dqn, name):
    dqn(f"train {name} --steps 16 --out run")
    folder = RunFolder("run")
    defaults = asdict(programs.load(name).Settings().at_start())
    folder.write_record(replace(folder.read_record(), settings=defaults))
    assert normal_band(read_run("run"))["seeds"] >= 5


@pytest.mark.parametrize(("game", "points"), [("Breakout", [[0, 1.25], [2.5e6, 2]]), ("Pong", [])])
def test_the_second_articles_curve_is_drawn_over_the_published_one(game, points):
    program = programs.load("breakout.nature_dqn")
    settings = program.Settings(env_name=f"{game}-v0")
    run = replace(read_run("mountain_car.tuned"), program=program, settings=settings)
    (axes,) = curve([run]).axes
    published = [line for line in axes.lines if "published" in line.get_label()]
    assert [point for line in published for point in line.get_xydata().tolist()] == points
    assert axes.get_xlim()[1] < 1.1 * run.record.finished_at


def test_the_second_articles_agent_comes_from_its_quick_preset():
    shipped = read_run("breakout.nature_dqn")
    settings = shipped.program.Settings
    quick = replace(shipped, settings=settings(**settings.presets["quick"]))
    assert quick.recipe == shipped.recipe and normal_band(quick)["seeds"] >= 2


def test_the_band_is_only_for_its_own_settings(tmp_path):
    shipped = read_run("breakout.tuned")
    long_preset = replace(shipped, settings=replace(shipped.settings, shift=1))
    assert normal_band(shipped)["seeds"] == 1 and normal_band(long_preset)["seeds"] >= 3
    file = Path(shutil.copytree(bundled("breakout.tuned").path, tmp_path / "run"), "settings.json")
    record = json.loads(file.read_text())
    record["settings"]["gamma"] = 0.5
    file.write_text(json.dumps(record))
    assert normal_band(read_run(file.parent)) is None


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("mountain_car.tuned --steps 4e4 --learn-start 0 --learning-rate 100", "diverging"),
        ("mountain_car.dqn --seed 1 --steps 4000 --gamma 0.2", "collapsed"),
        ("mountain_car.tuned --steps 1e5 --gamma 0.5 --hold 1", "collapsed"),
        ("mountain_car.tuned --steps 3e4 --hold 1", "never seen"),
        ("mountain_car.tuned --steps 3e4", "at random"),
    ],
)
def test_a_fault_is_named_when_a_run_has_it(dqn, command, fault):
    dqn(f"train {command} --out run")
    assert fault in " ".join(diagnose(read_run("run")))


@pytest.mark.parametrize("healthy", ["mountain_car.tuned", "breakout.tuned"])
def test_a_healthy_run_has_no_fault(healthy):
    assert list(diagnose(read_run(healthy))) == []


def test_a_short_sighted_run_with_the_terminal_case_is_not_called_collapsed(dqn):
    dqn("train mountain_car.dqn --seed 1 --steps 3e4 --terminal-mask --out run")
    run = read_run("run")
    assert run.late_q < -9.5 and "collapsed" not in " ".join(diagnose(run))


def test_the_ram_addresses_agree_with_the_screen():
    game = NotedGame(load_agent("breakout.tuned"), seed=0)
    list(islice(game, probe.STEPS_A_GAME))
    states, truth = probe.sample_of(game)
    field, paddle = states[:, -1, 16:37, 2:38].astype(float), states[:, -1, 39, 2:38].astype(float)
    seen = field.any(axis=(1, 2))

    def centre(weights):
        return weights @ np.arange(weights.shape[1]) / weights.sum(axis=1)

    on_screen = (
        centre(field[seen].sum(axis=1)),
        centre(field[seen].sum(axis=2)),
        centre(paddle[seen]),
    )
    for found, column in zip(on_screen, (0, 1, 4), strict=True):
        assert np.corrcoef(found, truth[seen, column])[0, 1] > 0.98


def test_a_linear_probe_finds_what_is_there_and_nothing_else():
    rng = np.random.RandomState(0)
    sets = [(x, np.hstack([x[:, :4], rng.randn(300, 1)])) for x in rng.randn(3, 300, 8)]
    scores = probe.linear_probe(np.asarray, sets)
    assert scores[:4].min() > 0.99 and scores[4] < 0.05


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("breakout.tuned --steps 64", ["finished", "no better than random (1.7)", "below human"]),
        ("tabular.q_learning --minutes 1e-6", ["unfinished", "no better than random (-200)"]),
        ("mountain_car.tuned --learning-rate 1e30 --learn-start 0", ["diverged"]),
        ("mountain_car.tuned --steps 4e4 --learn-start 0 --learning-rate 100", ["diverged"]),
    ],
)
def test_a_bad_runs_verdict(dqn, command, words):
    dqn(f"train {command} --out run")
    sentence = verdict(read_run("run"))
    assert all(word in sentence for word in words), sentence


def test_a_report_opens_with_its_verdict(dqn):
    dqn("report mountain_car.tuned")
    opening = Path("report.html").read_text("utf-8").partition("<h2>")[0]
    assert "better than random (-200), above solved (-110), below optimum" in opening
    assert "no better" not in opening


def test_a_sweeps_report_has_its_table(dqn):
    dqn("sweep tabular.q_learning --steps 100 --seeds 2 --vary gamma=0.5,0.9 --out sweep")
    dqn("report sweep --out again.html")
    for page in ("sweep/report.html", "again.html"):
        assert "<td>gamma=0.9<td>-200.0<td>" in Path(page).read_text("utf-8")


def test_the_log_has_the_true_share_of_random_steps(dqn):
    flags = "--steps 3e4 --final-epsilon 0.27 --exploration-steps 1 --learn-start 1e6"
    dqn(f"train mountain_car.tuned {flags} --out run")
    run = read_run("run")
    agent, holds = run.program.build(run.settings), np.full(128, 40)
    at_random = []
    for _ in range(400):
        agent.epsilon_greedy(0.27, holds)
        at_random.append((agent.steps_to_hold >= 0).mean())
    assert run.episodes["random_share"][-1] == pytest.approx(np.mean(at_random), abs=0.01)
    assert "in 88% of its steps" in " ".join(diagnose(run))
