import json

import numpy as np

from breakout import nature_dqn
from breakout.lab.claims import it_learns
from common.claims import FAILED, Claim, compare_runs


def test_every_claim_is_reproduced(dqn, monkeypatch):
    monkeypatch.setattr("mountain_car.lab.claims.LIVE_CAP", 1500)
    result = dqn("reproduce --json")
    rows = json.loads(result.out)
    assert result.code == 0
    assert len(rows) >= 16 and all(list(r) == ["claim", "article", "ours", "verdict"] for r in rows)
    assert sum("unlucky" in row["verdict"] for row in rows) == 1
    assert [row["article"][:8] for row in rows if row["verdict"] == "stored data"] == ["29 of 49"]
    assert sum(row["verdict"] == "stored agent" for row in rows) == 1


def test_a_stored_agent_that_plays_at_random_fails_its_claim(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "breakout.nature_dqn").mkdir()  # a user's folder is not the agent that ships
    rng = np.random.RandomState(0)
    monkeypatch.setattr(nature_dqn.Agent, "q_values", lambda _, states: rng.rand(len(states), 4))
    assert it_learns().verdict == FAILED


def test_a_failed_claim_fails_the_command(dqn, monkeypatch):
    rows = [Claim("lives", "5", "4", FAILED)]
    monkeypatch.setattr("common.lab.reproduce.check_claims", lambda _: rows)
    result = dqn("reproduce")
    assert result.code == 1 and FAILED in result.out and "lives" in result.err


def test_distributions_that_differ_are_told_apart():
    assert compare_runs("", abs, 20, list(range(20))).verdict != FAILED
    assert compare_runs("", abs, 20, list(range(15, 35))).verdict == FAILED
