from pathlib import Path

from common.lab.runs.folder import RunFolder


def test_a_new_problem_gets_the_whole_lab(dqn, monkeypatch, tmp_path):
    installed = tmp_path / "site" / "corridor-1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: corridor\n")
    (installed / "entry_points.txt").write_text("[dqn.programs]\ncorridor = corridor\n")
    monkeypatch.syspath_prepend(installed.parent)
    monkeypatch.syspath_prepend(Path(__file__).parent / "programs")

    assert "A third problem" in dqn("list").out
    dqn("train corridor --steps 300 --out whole")
    dqn("train corridor --steps 100 --out run")
    assert dqn("resume run --steps 300").code == 0
    assert len({RunFolder(name).weights_file.read_bytes() for name in ("run", "whole")}) == 1
    assert "mean      -5.0" in dqn("eval run").out
    assert dqn("watch run --gif game.gif").out == "Score -5, in game.gif\n"
    assert dqn("report run").code == 0
    assert "Values along the corridor" in Path("run/report.html").read_text("utf-8")
