"""The README's commands run, and the manual's links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/*.ipynb")]
PAGES += ROOT.glob("notebooks/zh/*.ipynb")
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
    monkeypatch.setattr("common.program.window.Window.show", lambda *_: False)  # closed at once
    assert commands("README.md") == commands("README.zh-CN.md") != []
    for command in commands("README.md"):
        program, *arguments = command.split()
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        elif arguments != ["reproduce"]:  # which is slow, and has its own test
            budget = SMALL_BUDGETS.get(arguments[0], "")
            assert dqn(" ".join([*arguments, budget])).code == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", sorted(p.name for p in ROOT.glob("docs/zh/*.md")))
def test_a_chinese_page_keeps_in_step(page):
    if page != "glossary.md":
        english, chinese = ((ROOT / d / page).read_text("utf-8") for d in ("docs", "docs/zh"))
        assert blocks(page, r"\w+") == blocks(f"zh/{page}", r"\w+")
        for part in (r"^\|", "^#+ "):  # as many rows and headings
            assert len(re.findall(part, english, re.M)) == len(re.findall(part, chinese, re.M))


def test_your_own_problem_can_be_followed(dqn):
    gridworld, edit, script = blocks("your-own-problem.md", "python")
    Path("gridworld.py").write_text(gridworld)
    budgets = {"train": "--steps 3500", "sweep": "--steps 3500", "eval": "--games 2"}
    for line in "".join(blocks("your-own-problem.md", "sh")).splitlines():
        command = line.removeprefix("dqn ").replace("--seeds 5", "--seeds 1")
        result = dqn(f"{command} {budgets.get(command.split()[0], '')}")
        assert result.code == 0, (line, result.err)
        if command.startswith("new"):
            setting, loss = edit.split("# ...")
            mine = (
                Path("my_dqn.py")
                .read_text()
                .replace("    hidden: int", f"{setting}    hidden: int")
            )
            Path("my_dqn.py").write_text(
                re.sub(r"def loss.*?\n\n\n", loss + "\n", mine, flags=re.S)
            )
    assert "| power=1" in result.out
    exec(script.replace("100_000", "3500"), {})


def test_the_manuals_atari_loop_gets_the_agents_score(capsys):
    (loop,) = [block for block in blocks("commands.md", "python") if "ALE/Breakout" in block]
    exec(loop.replace("while not done", "while score <= 200 and not done"), {})  # the end is slow
    assert float(capsys.readouterr().out) > 200
