"""The rules of docs/architecture.md."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROBLEMS = ("tabular", "mountain_car", "breakout")
ARTICLE_PROGRAMS = [
    "tabular/q_learning.py",
    "tabular/value_iteration.py",
    "tabular/lab/table.py",
    "mountain_car/explore.py",
    "mountain_car/dqn.py",
    "breakout/random_play.py",
    "breakout/dqn.py",
    "breakout/nature_*.py",
    "breakout/ops.py",
    "*/lab/task.py",
]


def nodes(pattern):
    files = list(ROOT.glob(pattern))
    assert files
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


def imports(pattern):
    for node in nodes(pattern):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        ("common/**/*.py", PROBLEMS),
        *[
            (shared, ("common.lab", "common.tuned"))
            for shared in ["common/*.py", "common/envs/*.py", "common/program/*.py"]
        ],
        ("common/tuned/**/*.py", ("common.lab",)),
        ("common/lab/**/*.py", ("common.car", "common.envs.atari", "common.envs.old_gym")),
        *[(program, ("common.lab", "common.tuned")) for program in ARTICLE_PROGRAMS],
        *[(f"{folder}/**/*.py", ("course", "solutions")) for folder in ("common", *PROBLEMS)],
    ],
)
def test_imports_run_one_way(pattern, forbidden):
    assert [name for name in imports(pattern) if name.startswith(forbidden)] == []


@pytest.mark.parametrize("folder", ["lab", "program", "tuned"])
def test_common_never_asks_which_problem_it_has(folder):
    """To ask, it would need the problem's name as a value. Sentences may still mention one."""
    values = [n.value for n in nodes(f"common/{folder}/**/*.py") if isinstance(n, ast.Constant)]
    words = [value for value in values if isinstance(value, str) and " " not in value]
    assert [w for w in words if re.search("tabular|mountain_?car|breakout|atari", w, re.I)] == []


def test_commons_loose_files_are_those_that_the_listings_and_notebooks_use():
    loose = {file.stem for file in ROOT.glob("common/*.*")} - {"__init__"}
    assert loose == {"memory", "preprocessing", "epsilon", "graph", "events", "car", "claims"}
