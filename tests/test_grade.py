import csv
import inspect
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from test_exercises import OTHER_STYLES, SUBTLE, rewritten

from course.exercises import holds
from solutions import answers
from solutions.expected import expected
from solutions.grade import EXERCISES, GradeOptions

COURSE = Path(__file__).parent.parent / "notebooks"
RIGHT = "def motion(before, after): return after * 1.0 - before"
TROUBLE = {
    "hangs": "while True: pass",
    "exits": "import os; os._exit(0)",
    "crashes": "import ctypes; ctypes.string_at(0)",
    "eats": "return [np.ones(10**7) for _ in range(10**3)]",
    "asks": "return input()",
    "hard-coded": "return 3",
    "borrows": "from solutions import answers; return answers.discounted_return(rewards, gamma)",
    "mistyped": "return (",
}


def solved(file):
    notebook = nbformat.read(file, 4)
    for cell in notebook.cells:
        if cell.source.startswith("@check"):
            name = cell.source.split()[2].partition("(")[0].rstrip(":")
            cell.source = "@check\n" + inspect.getsource(getattr(answers, name))
        cell.source = cell.source.replace('diagnosis("")', 'diagnosis("c")')
    return notebook


def test_a_class_is_marked(tmp_path):
    def hand_in(name, *cells):
        nbformat.write(
            new_notebook(cells=list(map(new_code_cell, cells))), tmp_path / f"{name}.ipynb"
        )

    for file in COURSE.glob("zh/*.ipynb"):
        nbformat.write(solved(file), tmp_path / f"张三 {file.name[0]}.ipynb")
        (tmp_path / f"untouched {file.name}").write_bytes(file.read_bytes())
    for name, body in TROUBLE.items():
        hand_in(name, f"def discounted_return(rewards, gamma):\n    {body}", RIGHT)
    hand_in("styles", *OTHER_STYLES)
    helper = "%pip install x\nfrom operator import sub\nONE = 1.0\nwhile True: pass"
    hand_in("=helpers", helper, "motion = lambda before, after: sub(after * ONE, before)")
    (tmp_path / "damaged.ipynb").write_text('{"cells": [')

    command = [sys.executable, COURSE / "solutions/grade.py", ".", "--out", "成绩.csv"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).stderr == b""
    assert (tmp_path / "成绩.csv").read_bytes().startswith(b"\xef\xbb\xbffile,")
    table = csv.DictReader((tmp_path / "成绩.csv").read_text("utf-8-sig").splitlines())
    rows = {row["file"].removesuffix(".ipynb"): row for row in table}
    assert len(EXERCISES) == 21 and table.fieldnames == ["file", *EXERCISES, "total", "notes"]
    assert [rows[f"张三 {n}"]["total"] for n in range(1, 8)] == ["3"] * 7
    assert {row["total"] for name, row in rows.items() if "untouched" in name} == {"0"}
    for name in [*TROUBLE, "'=helpers"]:
        assert (rows[name]["motion"], rows[name]["total"]) == ("1", "1"), name
    assert rows["styles"]["total"] == "19" and "damaged" in rows["damaged"]["notes"]
    assert "too slow" in rows["hangs"]["notes"]


def test_the_markers_inputs_catch_every_subtle_mistake():
    seed = GradeOptions().seed
    right = expected(seed)
    for name, old, new in SUBTLE:
        with suppress(Exception):  # which costs the mark too
            if holds(name, rewritten(name, old, new), seed, right[name]):
                pytest.fail(new)
