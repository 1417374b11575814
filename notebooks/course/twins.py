"""Copies each notebook's code cells into its Chinese twin, so that the code has one source."""

from pathlib import Path

import nbformat

COURSE = Path(__file__).parent.parent

if __name__ == "__main__":
    for file in COURSE.glob("*.ipynb"):
        twin = COURSE / "zh" / file.name
        english, chinese = nbformat.read(file, 4), nbformat.read(twin, 4)
        pairs = zip(english.cells, chinese.cells, strict=True)
        chinese.cells = [ours if ours.cell_type == "code" else theirs for ours, theirs in pairs]
        nbformat.write(chinese, twin)
