"""Loads a trained agent from a run folder, or from the weights that ship with a program."""

from pathlib import Path

from common.lab import programs
from common.lab.runs.folder import RunFolder
from common.program.errors import UsageError, UserError, unknown
from common.program.player import Player


def bundled(name: str) -> RunFolder:
    """A program's own trained run: the folder `pretrained/tuned` beside `tuned.py`."""
    module = programs.source(name)
    return RunFolder(module.parent / "pretrained" / module.stem)


def find_run(agent: str | Path) -> RunFolder:
    folder, name = RunFolder(agent), str(agent).lower()
    if folder.path.exists():
        return folder
    if name in programs.names():
        if not bundled(name).path.exists():
            raise UsageError(f"{name} ships no weights; `dqn train {name}`, then give its folder")
        return bundled(name)
    if folder.path.name == str(agent) and "." in name:
        raise unknown("folder or program", str(agent), programs.names())
    raise UserError(f"{folder} does not exist; give a folder that `dqn train` made")


def load_agent(agent: str | Path, device: str = "cpu") -> Player:
    """`agent` is a run folder, or a program's name. One game at a time is quickest on the CPU."""
    folder = find_run(agent)
    record, weights = folder.read_record(), folder.read_weights()
    program, settings = folder.read_program(record, device=device)
    try:
        return program.player(settings, weights)
    except KeyError, ValueError:  # a name or a shape that this network does not have
        raise folder.damaged(folder.weights_file) from None
