"""Every notebook runs from a clean kernel, with its exercises unsolved, and has a Chinese twin."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from course import exercises, language, trials

COURSE = Path(__file__).parent.parent / "notebooks"
ENGLISH = sorted(COURSE.glob("*.ipynb"))
BRIEFLY = "STEPS, GAMES, TUNED_STEPS, LISTING_STEPS, SEEDS = 4000, 2, 50_000, 2000, 2"
each_notebook = pytest.mark.parametrize("file", ENGLISH, ids=lambda file: file.stem)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def listings(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    return [text.partition("```python")[2] for text in shown if "```python" in text]


def twin(file):
    return COURSE / "zh" / file.name


@pytest.mark.parametrize(
    "file", [*ENGLISH, twin(ENGLISH[0])], ids=lambda file: f"{file.parent.name}/{file.stem}"
)
def test_a_notebook_runs_quietly_and_its_stored_source_is_current(file, tmp_path):
    shutil.copytree(COURSE / "course", tmp_path / "course")
    (home := tmp_path / file.parent.relative_to(COURSE)).mkdir(exist_ok=True)
    stored, notebook = nbformat.read(file, 4), nbformat.read(file, 4)
    for cell in tagged(notebook, "parameters"):
        cell.source = BRIEFLY
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": home}}).execute()

    streams = [o for cell in notebook.cells for o in cell.get("outputs", []) if "text" in o]
    assert [stream.text for stream in streams if stream.name == "stderr"] == []
    verdicts = [cell.outputs[0].text for cell in tagged(notebook, "exercise")]
    assert len(verdicts) == 3 and not any("✓" in v or "raised" in v for v in verdicts)
    assert verdicts == [cell.outputs[0].text for cell in tagged(stored, "exercise")]
    assert listings(stored) == listings(notebook) != [], "run `make outputs`"


@each_notebook
def test_the_twins_have_the_same_code(file):
    english, chinese = nbformat.read(file, 4), nbformat.read(twin(file), 4)
    assert listings(english) == listings(chinese), "run `make outputs`"
    for ours, theirs in zip(english.cells, chinese.cells, strict=True):
        if ours.cell_type == "code":
            assert ours.source == theirs.source, "run `make outputs`"
        else:
            assert re.search("[一-鿿]", theirs.source) and ours.source != theirs.source


@each_notebook
def test_a_notebook_is_small_enough_to_read_online_and_links_to_its_neighbours(file):
    place = ENGLISH.index(file)
    for version in (file, twin(file)):
        assert version.stat().st_size < 1.5e6
        opening = nbformat.read(version, 4).cells[0].source
        assert all(f"{other.name})" in opening for other in ENGLISH[max(0, place - 1) : place + 2])


def test_every_hint_has_its_chinese():
    hints = [hint for trial in trials.TRIALS.values() for hint in (trial.nudge, *trial.mistakes)]
    hints += [cause.why for cause in trials.CAUSES.values()] + [exercises.ONLY_ONCE]
    assert set(hints) <= language.catalogue().keys()


def test_the_wrong_kernel_is_named_in_the_first_cell():
    first = next(c for c in nbformat.read(ENGLISH[0], 4).cells if c.cell_type == "code").source
    done = subprocess.run([sys.executable, "-S", "-c", first], cwd=COURSE, capture_output=True)
    assert b'pip install -e ".[notebooks]"' in done.stderr.splitlines()[-2]
