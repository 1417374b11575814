import time
from pathlib import Path

from common.lab.fingerprints import of_files
from common.lab.programs import Found
from common.lab.runs.folder import RunFolder


def install(monkeypatch, site, name):
    (info := site / f"{name}-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\n")
    (info / "entry_points.txt").write_text(f"[dqn.programs]\n{name} = {name}\n")
    monkeypatch.syspath_prepend(site)


def test_a_new_problem_gets_the_whole_lab(dqn, monkeypatch, tmp_path):
    install(monkeypatch, tmp_path / "site", "corridor")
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


def test_a_fingerprint_leaves_out_the_libraries_installed_beside_the_program(monkeypatch, tmp_path):
    install(monkeypatch, tmp_path, "beside")
    (tmp_path / "beside.py").write_text("import library, beside_too\nfrom common import epsilon")
    (tmp_path / "library.py").write_text("It would take minutes to read all of TensorFlow.")
    (tmp_path / "beside_too.py").write_text("Nor is this Python.")
    monkeypatch.setattr("common.IMPORTED_AT", time.time())
    assert Found("beside", None, "beside").source == of_files([tmp_path / "beside.py"])
