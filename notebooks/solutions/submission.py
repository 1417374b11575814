"""Finds a student's answers in a notebook, without running any of it."""

import ast
import json
import symtable
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

MOST_BYTES = 100e6
DEFINITIONS = (
    ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
)


def statements(file: Path) -> list[ast.stmt]:
    """The top-level statements of every cell that is Python. Raises ValueError if it is damaged."""
    if file.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is over {MOST_BYTES / 1e6:.0f} MB")
    try:
        cells = json.loads(file.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except ValueError, KeyError, TypeError, RecursionError:
        raise ValueError("it is not a notebook") from None
    found = []
    for source in sources:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            source = source.removeprefix("%%time\n")
            found += ast.parse(TransformerManager().transform_cell(source)).body
    for node in found:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.decorator_list = [d for d in node.decorator_list if ast.unparse(d) != "check"]
    return found


def names_in(node: ast.stmt) -> tuple[set[str], set[str]]:
    """The global names that a statement defines, and those that it uses."""
    if not isinstance(node, DEFINITIONS):
        return set(), set()
    try:
        tables = [symtable.symtable(ast.unparse(node), "cell", "exec")]
    except SyntaxError:
        return set(), set()
    defined = {s.get_name() for s in tables[0].get_symbols() if s.is_assigned() or s.is_imported()}
    for table in tables:
        tables += table.get_children()
    symbols = [symbol for table in tables for symbol in table.get_symbols()]
    return defined, {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}


def answers_in(nodes: list[ast.stmt], exercises: Iterable[str]) -> dict[str, str]:
    """For each exercise, the code of its last definition and of all that this needs."""
    names = list(map(names_in, nodes))
    last = {name: i for i, (defined, _) in enumerate(names) for name in defined}
    answers = {}
    for exercise in last.keys() & exercises:
        needed = [last[exercise]]
        for i in needed:
            needed += {last[name] for name in names[i][1] if name in last} - set(needed)
        answers[exercise] = "\n".join(ast.unparse(nodes[i]) for i in sorted(needed))
    return answers


def diagnosis_in(nodes: list[ast.stmt]) -> str:
    """The letter in the last `diagnosis("...")`."""
    letter = ""
    for node in nodes:
        match node:
            case ast.Expr(ast.Call(ast.Name("diagnosis"), arguments, keywords)):
                given = [*arguments, *(keyword.value for keyword in keywords)]
                letter = "".join(str(x.value) for x in given if isinstance(x, ast.Constant))
    return letter.strip().upper()
