"""Reads our CSV files, also after a spreadsheet has saved them again."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from common.program.errors import UserError


def read_rows(
    file: Path, labels: Sequence[str], numbers: Sequence[str], optional: str = ""
) -> Iterator[tuple]:
    """The named columns of each row: the labels as text, then the numbers. A blank is NaN."""
    text = file.read_text("utf-8-sig", "replace").lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    decimal_comma = delimiter == ";" and re.search(r"\d,\d", text)

    def number(cell: str) -> float:
        if decimal_comma and "." in cell:
            raise ValueError(f"{cell} is unclear among decimal commas; leave out thousands marks")
        return float((cell.replace(",", ".") if decimal_comma else cell) or "nan")

    try:
        header = [name.strip().lower() for name in next(rows, [])]
        width = len(header)
        header.append(optional)  # which is then blank, unless the file has it
        if missing := [name for name in (*labels, *numbers) if name not in header]:
            raise ValueError(f"no column is named {missing[0]}")
        of_labels, of_numbers = ([header.index(name) for name in n] for n in (labels, numbers))
        for row in rows:
            if len(row) < width and rows.line_num > text.count("\n"):
                return  # a run is halfway through writing this line
            row = row[:width] + [""] * len(header)
            cells = [row[i].strip() for i in of_numbers]
            if any(cells):
                yield *[row[i] for i in of_labels], *map(number, cells)
    except (ValueError, csv.Error) as error:
        raise UserError(f"{file}, line {rows.line_num}: {error}; fix that line") from None
