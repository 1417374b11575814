"""The README's commands run, and the manual's links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
SMALL_BUDGETS = {"train": "--steps 3000", "eval": "--games 2"}


def commands(readme):
    return re.findall(
        r"^\| `((?:dqn|python -m) [^`]+)` \|", (ROOT / readme).read_text("utf-8"), re.M
    )


def prose(page):
    if page.suffix == ".md":
        return page.read_text("utf-8")
    return "\n".join(c.source for c in nbformat.read(page, 4).cells if c.cell_type == "markdown")


def test_the_readmes_commands_run_in_order(dqn, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("common.program.window.Window.show", lambda *_: False)  # closed at once
    assert commands("README.md") == commands("README.zh-CN.md") != []
    for command in commands("README.md"):
        program, *arguments = command.split()
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        else:
            budget = SMALL_BUDGETS.get(arguments[0], "")
            assert dqn(" ".join([*arguments, budget])).code == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
