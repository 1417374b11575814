"""One run of a sweep: trained and scored in a worker process, here or on another machine.

A crash, or running out of memory, costs only the run in hand. Otherwise a worker stays for the next
run, since starting TensorFlow takes longer than many a run does.
"""

import gc
import io
import tempfile
import threading
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from tqdm import tqdm

from common.lab import user_code
from common.lab.evaluation import evaluate
from common.lab.runs.folder import RunFolder
from common.lab.runs.storage import replacing
from common.lab.runs.training import carry_on
from common.program.errors import users_traceback
from common.program.worker import Worker

type Files = dict[str, bytes]

this_thread = threading.local()


class Trainer:
    def __init__(self) -> None:
        tqdm.set_lock(threading.RLock())  # its own would be reported as leaked when we are killed

    def train_and_score(self, folder: RunFolder) -> str:
        """Returns what went wrong, if anything."""
        gc.collect()  # a graph is full of cycles, which would keep the last run's memory
        said = io.StringIO()
        try:
            with redirect_stderr(said), redirect_stdout(io.StringIO()), users_traceback():
                run = carry_on(
                    folder, None, folder.read_record().settings["device"], progress=False
                )
                if run and run.signal:
                    raise KeyboardInterrupt
                folder.write_score(evaluate(folder) | {"agent": folder.path.name})
        except SystemExit:  # after the user's traceback
            return said.getvalue()
        except Exception as error:
            return str(error) or type(error).__name__
        return ""


def run_here(path: Path, code: str | None) -> Files:
    worker = vars(this_thread).pop("worker", None) or Worker(Trainer, "its process", False)
    if failure := worker.call("train_and_score", RunFolder(path.resolve(), code)):
        raise RuntimeError(failure)
    this_thread.worker = worker
    return {}


def run_away(files: Files, code: str | None, code_files: Files) -> Files:
    """For a worker that shares no disk with us: the folder and the user's code travel to it."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as home:
        for name, text in code_files.items():
            Path(home, name).parent.mkdir(parents=True, exist_ok=True)
            Path(home, name).write_bytes(text)
        unpack(files, Path(scratch))
        run_here(Path(scratch), str(Path(home, next(iter(code_files)))) if code_files else code)
        return pack(Path(scratch))


def pack(path: Path) -> Files:
    files = [file for file in path.iterdir() if file.is_file() and not file.is_symlink()]
    return {file.name: file.read_bytes() for file in files if file.name != ".lock"}


def pack_code(code: str | None) -> Files:
    files = user_code.load(code).files if code else []
    return {file.relative_to(files[0].parent).as_posix(): file.read_bytes() for file in files}


def unpack(files: Files, path: Path) -> None:
    # The checkpoint can give back all the others. The JSON files say that the run is done.
    order = {"checkpoint.zip": -1, "settings.json": 1, "score.json": 2}
    for name in sorted(files, key=lambda name: order.get(name, 0)):
        with replacing(path / Path(name).name) as file:
            file.write(files[name])
