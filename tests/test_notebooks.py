"""Every notebook runs from a clean kernel, with its exercises unsolved."""

import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from course.exercises import RIGHT

COURSE = Path(__file__).parent.parent / "notebooks"
BRIEFLY = "STEPS, GAMES, TUNED_STEPS, LISTING_STEPS = 4000, 2, 50_000, 2000"
each_notebook = pytest.mark.parametrize(
    "file", sorted(COURSE.glob("*.ipynb")), ids=lambda file: file.stem
)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def listings(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    return [text for text in shown if "```python" in text]


@each_notebook
def test_a_notebook_runs_quietly_and_its_stored_source_is_current(file, tmp_path):
    shutil.copytree(COURSE / "course", tmp_path / "course")
    stored, notebook = nbformat.read(file, 4), nbformat.read(file, 4)
    for cell in tagged(notebook, "parameters"):
        cell.source = BRIEFLY
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    streams = [o for cell in notebook.cells for o in cell.get("outputs", []) if "text" in o]
    assert [stream.text for stream in streams if stream.name == "stderr"] == []
    verdicts = [cell.outputs[0].text for cell in tagged(notebook, "exercise")]
    assert len(verdicts) == 3 and not any(RIGHT in v or "raised" in v for v in verdicts)
    assert listings(stored) == listings(notebook) != [], "run `make outputs`"


@each_notebook
def test_a_notebook_is_small_enough_to_read_online(file):
    assert file.stat().st_size < 1.5e6
