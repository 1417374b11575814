"""Earlier weights of a run, from steps 1,000, 2,000, 4,000 and so on, to show how it learned."""

from pathlib import Path

from common.lab.runs.folder import RunFolder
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


def all_weights(folder: RunFolder) -> dict[int, Path]:
    """The snapshots, and then the latest weights."""
    episodes = folder.read_episodes()["total_steps"]
    last = folder.read_record().finished_at or int(episodes.max(initial=0))
    return {step: file for step, file in stored(folder).items() if step < last} | {
        last: folder.weights_file
    }


def nearest(folder: RunFolder, step: int) -> tuple[int, Path]:
    if not stored(folder):
        raise UsageError(
            f"{folder} has no snapshots: it is from before release 0.5, shorter than "
            f"{FIRST_STEP:,} steps, or its weights are over {MOST_BYTES / 1e6:.0f} MB; "
            "leave out --at"
        )
    return min(all_weights(folder).items(), key=lambda item: abs(item[0] - step))
