"""Every way in which an older run folder is brought up to date as it is read.

Format 2 added the column `random_share`, the buttons that each console has pressed in its game,
and the fingerprints in settings.json and score.json. A missing fingerprint is simply unknown.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from common.program.state import State

FORMAT_VERSION = 2
# Settings that a run of format 1 may lack, and what a run did before each existed.
BEFORE_THEY_EXISTED = {"caution": 0.0, "patience": 0}
BEFORE_THEY_EXISTED |= dict.fromkeys(["bypass", "turn", "centre_rows"], False)
ADDED_COLUMN = "random_share"


def migrate_settings(
    stored: dict[str, Any], known: Collection[str], version: int
) -> dict[str, Any]:
    late = BEFORE_THEY_EXISTED if version == 1 else {}
    return {name: old for name, old in late.items() if name in known} | stored


def migrate_checkpoint(state: State) -> State:
    if "random_share" not in (log := state["log"]):
        header, _, rows = log["text"].tobytes().partition(b"\n")
        text = header + f",{ADDED_COLUMN}\n".encode() + rows.replace(b"\n", b",\n")
        log |= {"text": np.frombuffer(text, np.uint8), "random_share": np.array(np.nan)}
        for part in state["learner"].get("games", {}).values():
            if isinstance(part, dict) and "emulator" in part:  # it was saved in mid-game
                part["pressed"] = np.empty(0, np.int8)
    return state
