import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

from breakout.lab import general_parts
from common.lab import programs
from common.lab.ablate import our_scores, studies
from common.lab.comparison import difference_interval, read_scores, table
from common.lab.evaluation import mean_interval
from common.lab.runs.folder import RunFolder
from common.program.flags import checked

STUDIES = studies()
SWEEP = "sweep tabular.q_learning --steps 2000 --out sweep"


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("common.lab.sweeps.sweep.write_report", lambda runs, out, arms: out.touch())


def test_a_sweep_makes_ordinary_runs_and_skips_those_that_are_done(dqn):
    result = dqn(f"{SWEEP} --seeds 1 --vary gamma=0.5,0.9")
    assert result.code == 0 and "| gamma=0.5 | -" in result.out
    dqn("train tabular.q_learning --steps 2000 --gamma 0.5 --out alone")
    weights = [RunFolder(p).weights_file.read_bytes() for p in ("alone", "sweep/gamma=0.5,seed=0")]
    assert weights[0] == weights[1] and Path("sweep/report.html").exists()
    assert "0 of 2 runs to do" in dqn(f"{SWEEP} --seeds 1 --vary gamma=0.5,0.9").err
    assert "other settings" in dqn(f"{SWEEP} --seeds 1 --vary gamma=0.5 --epsilon 1").err


def test_a_run_in_a_used_worker_is_the_same_as_one_alone(dqn, monkeypatch):
    monkeypatch.setattr("common.lab.sweeps.sweep.cores", lambda: 1)
    assert dqn("sweep mountain_car.dqn --steps 1200 --seeds 2 --out sweep").code == 0
    dqn("train mountain_car.dqn --steps 1200 --seed 1 --out alone")
    weights = [RunFolder(p).weights_file.read_bytes() for p in ("alone", "sweep/default,seed=1")]
    assert weights[0] == weights[1]


def test_a_sweeps_workers_end_without_a_warning(tmp_path):
    command = ["-m", "common.lab", "sweep", "tabular.q_learning", "--steps", "10", "--seeds", "1"]
    done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.splitlines()[1:] == ["[1/1] default,seed=0: done"]


def test_a_failed_run_is_reported_and_the_rest_go_on(dqn):
    result = dqn(f"{SWEEP} --seeds 1 --vary device=gpu,cpu")
    assert result.code == 1 and "no use for a GPU" in result.err and "| device=cpu" in result.out


@pytest.mark.parametrize("vary", ["gama=0.5", "gamma", "gamma=0.5,7"])
def test_a_bad_variation_is_refused_before_anything_is_written(dqn, vary):
    result = dqn(f"{SWEEP} --vary {vary}")
    assert result.code == 2 and "gamma" in result.err and not Path("sweep").exists()


def test_a_cluster_finishes_the_sweep_though_a_worker_is_killed(tmp_path):
    options = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        address = client.scheduler.address
        command = f"-m common.lab {SWEEP} --seeds 3 --scheduler {address}".split()
        sweep = subprocess.Popen([sys.executable, *command], cwd=tmp_path)
        worker = psutil.Process(cluster.workers[0].pid)
        while sweep.poll() is None and not worker.children():
            time.sleep(0.01)
        worker.kill()
        assert sweep.wait(timeout=120) == 0
    folders = list(map(RunFolder, tmp_path.glob("sweep/*seed*")))
    assert [folder.read_record().finished_at for folder in folders] == [2000] * 3
    assert all(folder.read_weights()["q_table"].any() for folder in folders)


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_a_studys_arms_all_differ(study):
    settings = programs.load(study.program).Settings
    assert len({checked(settings, arm) for arm in study.arms.values()}) == len(study.arms)


@pytest.mark.parametrize("name", [name for name in STUDIES if name != "nature-games"])
def test_a_study_ships_whole_and_the_manual_shows_its_table(name):
    study, scores = STUDIES[name], read_scores(our_scores(name))
    assert {arm: len(seeds) for arm, seeds in scores.items()} == dict.fromkeys(
        study.arms, study.seeds
    )
    manual = Path(__file__).parent.parent / "docs" / "experiments.md"
    table_of = general_parts.table if name == "general-parts" else table
    assert table_of(our_scores(name)) in manual.read_text("utf-8")


def test_a_scheduler_that_dies_gets_one_line(tmp_path):
    scheduler = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0"
    command = f"-m distributed.cli.dask_scheduler {scheduler} --scheduler-file at.json".split()
    with subprocess.Popen([sys.executable, *command], cwd=tmp_path) as process:
        try:
            with Client(scheduler_file=tmp_path / "at.json") as client:
                command = f"-m common.lab {SWEEP} --scheduler {client.scheduler.address}".split()
                sweep = subprocess.Popen(
                    [sys.executable, *command], cwd=tmp_path, stderr=subprocess.PIPE, text=True
                )
                while sweep.poll() is None and not client.run_on_scheduler(
                    lambda dask_scheduler: len(dask_scheduler.tasks)
                ):
                    time.sleep(0.05)
        finally:
            process.kill()
    said = sweep.communicate(timeout=120)[1]
    assert said.count("\n") == 2, said
    assert sweep.returncode == 1 and "was lost" in said


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_the_intervals_keep_their_word(seeds):
    rng = np.random.RandomState(0)
    pairs = [(rng.normal(5, 1, seeds), rng.normal(2, 2, seeds)) for _ in range(2000)]
    means = [mean_interval(first) for first, _ in pairs]
    gaps = [difference_interval(*pair) for pair in pairs]
    assert np.mean([low < 5 < high for low, high in means]) == pytest.approx(0.95, abs=0.015)
    assert 0.935 < np.mean([low < 3 < high for low, high in gaps]) < 0.99
