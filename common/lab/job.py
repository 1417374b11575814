"""One run of a sweep: trained and scored in a worker process, here or on another machine.

A crash, or running out of memory, costs only the run in hand. Otherwise a worker stays for the next
run, since starting TensorFlow takes longer than many a run does. It ends when its input closes.
"""

import gc
import json
import os
import sys
import tempfile
import threading
import weakref
from contextlib import redirect_stdout, suppress
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

from common.errors import clean_exit
from common.lab.commands import resume_command
from common.lab.evaluation import evaluate
from common.lab.folder import RunFolder
from common.lab.storage import replacing
from common.tuned.worker import kill

Files = dict[str, bytes]
DONE = b"\0done\n"

this_thread = threading.local()


class Worker:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT)
        weakref.finalize(self, kill, self.process)

    def run(self, path: Path) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):  # a dead worker is reported below
            self.process.stdin.write(json.dumps(str(path.resolve())).encode() + b"\n")
            self.process.stdin.flush()
        last_words = ""
        for line in self.process.stdout:
            if line.endswith(DONE):
                return
            last_words = line.decode(errors="replace").strip().removeprefix("error: ")
        raise RuntimeError(f"{last_words} (exit code {self.process.wait()})")


def run_here(path: Path) -> Files:
    worker = vars(this_thread).pop("worker", None) or Worker()
    worker.run(path)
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


def train_and_score(folder: RunFolder) -> None:
    resume_command([str(folder), "--device", folder.read_record().settings["device"]])
    result = evaluate(folder.path)
    with replacing(folder.score_file) as score:
        score.write(json.dumps(result | {"agent": folder.path.name}).encode())


if __name__ == "__main__":
    with clean_exit():
        for request in sys.stdin:
            with redirect_stdout(sys.stderr):
                train_and_score(RunFolder(json.loads(request)))
            gc.collect()  # a graph is full of cycles, which would keep its run's memory
            os.write(sys.stdout.fileno(), DONE)
