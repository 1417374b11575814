"""Marks every notebook in a folder, in English or Chinese, and writes a table for Excel.

THIS RUNS THE STUDENTS' CODE, with your rights on your computer. If you do not trust it, use a
spare account or a virtual machine.

Only the answers are run, with the definitions that they need, on inputs that no notebook shows.
"""

import csv
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic.dataclasses import dataclass

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # for `course` and `solutions`

from common.lab.runs.storage import replacing
from common.program.errors import UsageError, clean_exit
from common.program.flags import parse
from common.program.machine import cores
from common.program.settings import Options, Seed
from course.exercises import same
from course.variations import VARIATIONS
from solutions import running, submission

EXERCISES = list(VARIATIONS)
EXERCISES.insert(EXERCISES.index("double_targets") + 1, "diagnosis")


@dataclass(frozen=True)
class GradeOptions(Options):
    out: Path = Path("marks.csv")
    """The table to write."""
    seed: Seed = 1
    """Decides the inputs. The notebooks' own checks use 0."""


def as_text(name: str) -> str:
    """Excel would take a name that starts with one of these for a formula."""
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@")) else name


def read(file: Path) -> tuple[dict[str, str], str]:
    """The answers in a notebook, and what was wrong with the file."""
    try:
        nodes = submission.statements(file)
    except (ValueError, OSError) as error:
        return {}, f"damaged: {error}"
    answers = submission.answers_in(nodes, VARIATIONS)
    return answers | {"diagnosis": submission.diagnosis_in(nodes)}, ""


def marks(folder: Path, seed: int) -> list[list[object]]:
    found = (file for file in folder.rglob("*") if file.suffix.lower() == ".ipynb")
    ignored = {".ipynb_checkpoints", "__MACOSX"}
    files = {f: read(f) for f in sorted(found) if not ignored & set(f.relative_to(folder).parts)}
    if not files:
        raise UsageError(f"{folder} holds no .ipynb file; give the folder of the notebooks")
    from solutions.answers import MYSTERY  # these import TensorFlow, which is slow
    from solutions.expected import expected

    right = expected(seed)
    running.processes.set_forkserver_preload(["__main__", "common.graph"])

    def mark(answer: tuple[str, str]) -> bool | str:
        name, code = answer
        if name == "diagnosis":
            return code == MYSTERY
        given = running.run_answer(name, code, seed)
        if isinstance(given, str):
            return given
        return len(given) == len(right[name]) and all(map(same, given, right[name], strict=True))

    distinct = list({answer for answers, _ in files.values() for answer in answers.items()})
    with ThreadPoolExecutor(cores()) as pool:
        marked = dict(zip(distinct, pool.map(mark, distinct), strict=True))

    rows: list[list[object]] = [["file", *EXERCISES, "total", "notes"]]
    for file, (answers, damage) in files.items():
        results = {name: marked.get((name, answers.get(name, "")), False) for name in EXERCISES}
        points = [int(result is True) for result in results.values()]
        notes = [f"{name}: {why}" for name, why in results.items() if isinstance(why, str)]
        name = as_text(file.relative_to(folder).as_posix())
        rows.append([name, *points, sum(points), damage or "; ".join(notes)])
    return rows


@clean_exit()
def main() -> None:
    options, folder = parse("grade.py", __doc__, GradeOptions, None, FOLDER="of .ipynb files")
    if options.out.suffix.lower() != ".csv":
        raise UsageError(f"--out {options.out} should end in .csv")
    with replacing(options.out) as file:
        csv.writer(text := io.StringIO()).writerows(rows := marks(Path(folder), options.seed))
        file.write(text.getvalue().encode("utf-8-sig", "replace"))  # Excel needs the signature
    print(f"Marked {len(rows) - 1} notebooks, in {options.out}")


if __name__ == "__main__":
    main()
