"""Every way in which an older run folder is brought up to date as it is read."""

from collections.abc import Collection
from typing import Any

# Settings that were added while format 1 lasted, and what a run did before each existed.
BEFORE_THEY_EXISTED = {"patience": 0, "bypass": False, "turn": False}


def migrate_settings(stored: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    return {name: old for name, old in BEFORE_THEY_EXISTED.items() if name in known} | stored
