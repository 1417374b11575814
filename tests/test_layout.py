"""The import rules of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROBLEMS = ("tabular", "mountain_car", "breakout")
ARTICLE_PROGRAMS = [
    "tabular/q_learning.py",
    "tabular/value_iteration.py",
    "mountain_car/explore.py",
    "mountain_car/dqn.py",
    "breakout/random_play.py",
    "breakout/dqn.py",
    "breakout/nature_*.py",
    "breakout/ops.py",
]


def imports(pattern):
    files = list(ROOT.glob(pattern))
    assert files
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        ("common/**/*.py", PROBLEMS),
        ("common/*.py", ("common.lab", "common.tuned")),
        ("common/tuned/*.py", ("common.lab",)),
        *[(program, ("common.lab", "common.tuned")) for program in ARTICLE_PROGRAMS],
    ],
)
def test_imports_run_one_way(pattern, forbidden):
    assert [name for name in imports(pattern) if name.startswith(forbidden)] == []
