"""Earlier weights of a run, from steps 1,000, 2,000, 4,000 and so on, to show how it learned."""

from contextlib import suppress
from pathlib import Path

from common.lab.runs.folder import RunFolder
from common.lab.runs.storage import DAMAGE, read_state
from common.program.errors import UsageError
from common.program.main import Weights

FIRST_STEP, MOST, MOST_BYTES = 1_000, 6, 50e6


def next_step(after: int) -> int:
    return FIRST_STEP << (after // FIRST_STEP).bit_length()


def stored(folder: RunFolder) -> dict[int, Path]:
    """By step, earliest first."""
    files = {file.stem.removeprefix("weights-"): file for file in folder.path.glob("weights-*.npz")}
    return dict(sorted((int(step), file) for step, file in files.items() if step.isdecimal()))


def keep(folder: RunFolder, step: int, weights: Weights) -> None:
    """Store these weights, and drop the earliest that no longer fit."""
    if room := min(MOST, int(MOST_BYTES / sum(array.nbytes for array in weights.values()))):
        folder.write_weights(weights, folder.path / f"weights-{step}.npz")
        for file in list(stored(folder).values())[:-room]:
            file.unlink()


def step_of_weights(folder: RunFolder) -> int:
    """An unfinished run's weights are as old as its checkpoint, and its log goes further."""
    if finished_at := folder.read_record().finished_at:
        return finished_at
    with suppress(FileNotFoundError, *DAMAGE):  # a folder may be passed on without it
        return int(read_state(folder.checkpoint_file, "log")["log"]["tally"]["total_steps"])
    return int(folder.read_episodes()["total_steps"].max(initial=0))


def all_weights(folder: RunFolder) -> dict[int, Path]:
    """The snapshots and the run's own weights, by step, earliest first."""
    return dict(sorted((stored(folder) | {step_of_weights(folder): folder.weights_file}).items()))


def nearest(folder: RunFolder, step: int) -> tuple[int, Path]:
    if not stored(folder):
        raise UsageError(
            f"{folder} has no snapshots: it is from before release 0.5, shorter than "
            f"{FIRST_STEP:,} steps, or its weights are over {MOST_BYTES / 1e6:.0f} MB; "
            "leave out --at"
        )
    return min(all_weights(folder).items(), key=lambda item: abs(item[0] - step))
