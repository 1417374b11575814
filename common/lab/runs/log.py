"""A run's record of its episodes: episodes.csv, and the same figures for TensorBoard."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from common.events import Episode, Step, Tally, Update
from common.lab.runs.folder import COLUMNS, RunFolder
from common.lab.runs.storage import replacing
from common.program.state import Resumable, State

RECENT = 30  # episodes
BOARD_SECONDS = 0.25  # TensorBoard gets one point in this time at most, and the CSV one flush


class Log(Resumable):
    """`loss` and `mean_q` are means over the updates since the row before."""

    remembered = ("tally", "seconds", "epsilon", "random_share", "updates", "loss_sum", "q_sum")

    def __init__(self) -> None:
        self.tally = Tally()
        self.seconds = self.epsilon = self.random_share = self.loss_sum = self.q_sum = 0.0
        self.updates = 0
        self.text = bytearray(",".join(COLUMNS).encode() + b"\n")
        self.recent: deque[float] = deque(maxlen=RECENT)
        self.board_due = 0.0

    @property
    def recent_score(self) -> float:
        return sum(self.recent) / len(self.recent) if self.recent else math.nan

    # A checkpoint holds the rows too, so a resume does not depend on what became of the file.
    def get_state(self) -> State:
        text = np.frombuffer(bytes(self.text), np.uint8)
        return super().get_state() | {"text": text, "recent": np.array(self.recent)}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.text = bytearray(state["text"].tobytes())
        self.recent.extend(state["recent"].tolist())

    def rewrite(self, folder: RunFolder) -> None:
        with replacing(folder.episodes_file) as file:
            file.write(self.text)

    @contextmanager
    def writing(self, folder: RunFolder, graph: bytes) -> Iterator[None]:
        """Add to the file that `rewrite` has just made."""
        prefix = str(folder.path.resolve() / "events")
        self.board = EventsWriter(prefix, f".{time.time_ns()}")
        with closing(self.board), folder.episodes_file.open("ab") as self.csv:
            # This makes TensorBoard drop what a killed run had logged after its last checkpoint.
            self._to_board(self.tally.total_steps + 1, session_log=SessionLog(status="START"))
            if graph:
                self._to_board(0, graph_def=graph)
            yield

    def add_step(self, step: Step) -> None:
        self.epsilon = step.epsilon
        self.random_share = step.epsilon if step.random_share is None else float(step.random_share)

    def add_update(self, update: Update) -> None:
        self.updates += 1
        self.loss_sum += update.loss
        self.q_sum += update.mean_q

    def add_episode(self, episode: Episode) -> dict[str, float]:
        figures = {"score": episode.score, "steps": episode.steps, "epsilon": self.epsilon}
        figures["random_share"] = self.random_share
        if self.updates:
            figures |= {"loss": self.loss_sum / self.updates, "mean_q": self.q_sum / self.updates}
        self.updates, self.loss_sum, self.q_sum = 0, 0.0, 0.0
        self.recent.append(episode.score)

        cells = [self.tally.episodes, self.tally.total_steps, f"{self.seconds:.2f}"]
        cells += [f"{figures[name]:.9g}" if name in figures else "" for name in COLUMNS[3:]]
        row = ",".join(map(str, cells)).encode() + b"\n"
        self.text += row
        self.csv.write(row)

        if self.seconds >= self.board_due or self.tally.episodes <= 100:
            self.board_due = self.seconds + BOARD_SECONDS
            values = [Summary.Value(tag=tag, simple_value=x) for tag, x in figures.items()]
            self._to_board(self.tally.total_steps, summary=Summary(value=values))
            self.csv.flush()
        return {"episode": self.tally.episodes, "total_steps": self.tally.total_steps} | figures

    def _to_board(self, step: int, **content: object) -> None:
        self.board.write_event(Event(wall_time=time.time(), step=step, **content))
        self.board.flush()
