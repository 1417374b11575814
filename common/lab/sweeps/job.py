"""One run of a sweep: trained and scored in a worker process, here or on another machine.

A crash, or running out of memory, costs only the run in hand. Otherwise a worker stays for the next
run, since starting TensorFlow takes longer than many a run does.
"""

import gc
import io
import json
import tempfile
import threading
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from common.lab.evaluation import evaluate
from common.lab.runs.commands import resume_command
from common.lab.runs.folder import RunFolder
from common.lab.runs.storage import replacing
from common.program.worker import Worker

Files = dict[str, bytes]

this_thread = threading.local()


class Trainer:
    def train_and_score(self, path: Path) -> str:
        """Returns what went wrong, if anything."""
        gc.collect()  # a graph is full of cycles, which would keep the last run's memory
        folder = RunFolder(path)
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                resume_command([str(folder), "--device", folder.read_record().settings["device"]])
                result = evaluate(folder.path)
            with replacing(folder.score_file) as score:
                score.write(json.dumps(result | {"agent": folder.path.name}).encode())
        except Exception as error:
            return str(error) or type(error).__name__
        return ""


def run_here(path: Path) -> Files:
    worker = vars(this_thread).pop("worker", None) or Worker(Trainer, "its process", False)
    if failure := worker.call("train_and_score", path.resolve()):
        raise RuntimeError(failure)
    this_thread.worker = worker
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
