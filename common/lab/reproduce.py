"""`dqn reproduce`."""

import json
import shutil
from importlib.metadata import entry_points
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass
from tabulate import tabulate

from common.claims import FAILED, Claim
from common.program.errors import UserError, note
from common.program.flags import parse
from common.program.settings import Options, Whole


@dataclass(frozen=True)
class ReproduceOptions(Options):
    json: bool = False
    """Print the rows as JSON."""
    seeds: Annotated[Whole, Field(ge=2, le=1000)] | None = None
    """Also run this many seeds, and compare their distribution with the old stack's."""


def check_claims(seeds: int | None = None) -> list[Claim]:
    rows = []
    for source in sorted(entry_points(group="dqn.claims"), key=lambda source: source.name):
        for row in source.load()(seeds):
            note(f"checked {row.claim}")
            rows.append(row)
    return rows


def reproduce_command(arguments: list[str]) -> None:
    """Run the programs, and set the articles' results beside ours."""
    options, _ = parse("dqn reproduce", reproduce_command.__doc__, ReproduceOptions, arguments)
    rows = check_claims(options.seeds)
    if options.json:
        print(json.dumps([row._asdict() for row in rows], indent=2))
    else:
        width = max(18, (shutil.get_terminal_size((120, 0)).columns - 30) // 3)
        headers, widths = ["Claim", "The article", "We get", "Verdict"], [width] * 3 + [17]
        print(tabulate(rows, headers, "grid", maxcolwidths=widths, disable_numparse=True))
    if failed := [row.claim for row in rows if row.verdict == FAILED]:
        raise UserError(f"not reproduced: {'; '.join(failed)}")
