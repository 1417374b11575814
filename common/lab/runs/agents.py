"""Loads a trained agent from a run folder, or from the weights that ship with a program."""

from pathlib import Path
from typing import Any

from common.lab import programs
from common.lab.runs import snapshots
from common.lab.runs.folder import RunFolder
from common.lab.user_code import Code
from common.program.errors import UsageError, UserError, note, unknown
from common.program.player import Player


def bundled(name: str) -> RunFolder:
    """A program's own trained run: the folder `pretrained/tuned` beside `tuned.py`."""
    module = programs.source(name)
    return RunFolder(module.parent / "pretrained" / module.stem)


def find_run(agent: Any, code: Code | None = None) -> RunFolder:
    """`agent` is a path, a program's name, or what `train` returned."""
    if isinstance(known := getattr(agent, "folder", agent), RunFolder):
        return RunFolder(known.path, code or known.code)
    folder, name = RunFolder(agent, code), str(agent).lower()
    if folder.path.exists():
        return folder
    if name in programs.names():
        if not bundled(name).weights_file.exists():
            raise UsageError(f"{name} ships no weights; `dqn train {name}`, then give its folder")
        return bundled(name)
    cure = "give a folder that `dqn train` made"
    if Path(agent).name == str(agent):
        raise unknown("folder or program", str(agent), programs.names(), cure)
    raise UserError(f"{folder} does not exist; {cure}")


def load_agent(
    agent: Any, device: str = "cpu", code: Code | None = None, at: int | None = None
) -> Player:
    """`agent` is a run, its folder, or a program's name. One game is quickest on the CPU.

    With `at`, it has the weights of the snapshot that is nearest to that step.
    """
    folder = find_run(agent, code)
    record = folder.read_record()
    program, settings = folder.read_program(record, device=device)
    file = folder.weights_file if at is None else snapshots.nearest(folder, at)[1]
    weights = folder.read_weights(file)
    edited = record.code and record.code != program.code
    try:
        player = program.module.player(settings, weights)
    except KeyError, ValueError:  # a name or a shape that this network does not have
        if edited:
            raise UserError(
                f"your code has changed since {folder} was trained; undo the edit"
            ) from None
        raise folder.damaged(file) from None
    if edited:
        note(f"note: your code has changed since {folder} was trained, and its weights have not")
    return player
