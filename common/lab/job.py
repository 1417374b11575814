"""One run of a sweep: trained and scored in a process of its own, here or on another machine."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common.errors import clean_exit
from common.lab.commands import resume_command
from common.lab.evaluation import evaluate
from common.lab.folder import RunFolder
from common.lab.storage import replacing

Files = dict[str, bytes]


def run_here(path: Path) -> Files:
    """A process of its own means that a crash, or running out of memory, costs only this run."""
    command = [sys.executable, "-P", "-m", __name__, str(path.resolve())]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        last_words = done.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise RuntimeError(f"{last_words} (exit code {done.returncode})")
    return {}


def run_away(files: Files) -> Files:
    """For a worker that shares no disk with us: the folder travels there and back."""
    with tempfile.TemporaryDirectory() as scratch:
        unpack(files, Path(scratch))
        run_here(Path(scratch))
        return pack(Path(scratch))


def pack(path: Path) -> Files:
    return {f.name: f.read_bytes() for f in path.iterdir() if f.is_file() and f.name != ".lock"}


def unpack(files: Files, path: Path) -> None:
    # The two JSON files say that the run is finished and scored, so they arrive last.
    for name in sorted(files, key=lambda name: (name.endswith(".json"), name == "score.json")):
        with replacing(path / Path(name).name) as file:
            file.write(files[name])


if __name__ == "__main__":
    with clean_exit():
        folder = RunFolder(sys.argv[1])
        resume_command([str(folder), "--device", folder.read_record().settings["device"]])
        result = evaluate(folder.path)
        with replacing(folder.score_file) as score:
            score.write(json.dumps(result | {"agent": folder.path.name}).encode())
