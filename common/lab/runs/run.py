"""A training run in its folder: follows the program's events, and logs, saves and stops."""

import json
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from common.events import Diverged, Episode, SavePoint, Step, Update
from common.lab.runs import snapshots
from common.lab.runs.folder import Record, RunFolder, all_finite, versions
from common.lab.runs.log import Log
from common.lab.runs.migrations import migrate_checkpoint
from common.lab.runs.progress import Progress
from common.lab.runs.storage import DAMAGE, read_state, write_state
from common.program.errors import FileInUse, UserError, note
from common.program.flags import checked
from common.program.main import Program, Weights, prepare
from common.program.settings import TrainingSettings
from common.program.window import Window

# Checkpoints come as often as they can while taking 2% of the time, within these bounds.
SAVING_SHARE, SHORTEST_GAP, LONGEST_GAP = 0.02, 5.0, 270.0
GRACE_SECONDS = 3.0  # how long Ctrl-C waits for a point at which the program can be saved


class Run:
    def __init__(
        self, program: Program, settings: TrainingSettings, chosen: dict[str, Any]
    ) -> None:
        """A program may choose the settings that are None. A resume passes its choices back."""
        self.program, self.settings = program, settings
        self.agent = prepare(program, checked(type(settings), vars(settings) | chosen))
        used = getattr(self.agent, "settings", None)
        left_open = {k: getattr(used, k, None) for k, v in vars(settings).items() if v is None}
        self.chosen = {name: value for name, value in left_open.items() if value is not None}
        self.versions = versions(self.agent.model.device)
        self.log = Log()
        self.saved_step = 0
        self.signal = 0  # the one that stopped the run
        self.pause_at = self.give_up_at = math.inf

    def identity(self) -> str:
        """The settings that a checkpoint belongs to: all but those that a resume may change."""
        fixed = asdict(self.settings) | {"steps": None, "device": None}
        return json.dumps(fixed, sort_keys=True, default=str)

    def restore(self, folder: RunFolder) -> None:
        file = folder.checkpoint_file
        if not file.exists():
            # The first episode's end is always saved, so this run had not got that far.
            if folder.weights_file.exists() and len(folder.read_episodes()):
                raise UserError(f"{file} is missing; restore it from a copy, or train afresh")
            return
        try:
            state = migrate_checkpoint(read_state(file))
            began, now = json.loads(state["identity"].item()), json.loads(self.identity())
            if changed := [name for name in began if began[name] != now.get(name)]:
                was = f"{changed[0]} = {began[changed[0]]}"
                raise UserError(f"{file} was made with {was}; put that back in settings.json")
            self.log.set_state(state["log"])
            self.agent.set_state(state["learner"])
        except DAMAGE:
            raise folder.damaged(file) from None
        self.saved_step = self.log.tally.total_steps

    def is_whole(self, folder: RunFolder, finished_at: int) -> bool:
        """Whether a finished run's files agree with the checkpoint that was just restored."""
        with suppress(UserError):
            stored, saved = folder.read_weights(), self.agent.model.get_weights()
            same = all(np.array_equal(stored.get(name, ()), w) for name, w in saved.items())
            episodes = len(folder.read_episodes()) if folder.episodes_file.exists() else -1
            return episodes >= self.log.tally.episodes and (same or self.saved_step < finished_at)
        return False

    def finite_weights(self) -> Weights:
        if not all_finite(weights := self.agent.model.get_weights()):
            raise self.log.tally.diverged("the weights became NaN")
        return weights

    def save(self, folder: RunFolder) -> None:
        weights = self.finite_weights()
        state = {
            "identity": np.array(self.identity().encode()),
            "log": self.log.get_state(),
            "learner": self.agent.get_state(),
        }
        write_state(folder.checkpoint_file, state)
        self.saved_step = self.log.tally.total_steps
        folder.write_weights(weights)

    def train(
        self,
        folder: RunFolder,
        record: Record,
        minutes: float | None = None,
        window: Window | None = None,
        on_episode: Callable[[dict[str, float]], object] | None = None,
        progress: bool = True,
    ) -> bool:
        """Train until the run is finished, which returns True, or is paused or stopped."""
        self.pause_at = time.monotonic() + 60 * (minutes or math.inf)
        record = replace(record, chosen=self.chosen)
        self.window, self.on_episode, tally = window, on_episode, self.log.tally
        with self._catching_signals():
            self._insist(partial(folder.write_record, record))
            self._insist(partial(self.log.rewrite, folder))
            try:
                with (
                    self.log.writing(folder, self.agent.model.serialized_graph()),
                    closing(Progress(self.log, self.settings, progress)) as shown,
                ):
                    if not self._follow(folder, record.save_every, shown):
                        return False
                # The record comes last: it says that all the other files are whole and current.
                self._insist(partial(folder.write_weights, self.finite_weights()))
            except Diverged:
                folder.write_record(replace(record, diverged_at=tally.total_steps))
                raise
            self._insist(
                partial(folder.write_record, replace(record, finished_at=tally.total_steps))
            )
        return True

    def _follow(self, folder: RunFolder, save_every: float | None, progress: Progress) -> bool:
        log, tally, settings = self.log, self.log.tally, self.settings
        events = self.program.train(self.agent, settings, replace(tally))
        began, save_due = time.monotonic() - log.seconds, 0.0
        snapshot_due = snapshots.next_step(tally.total_steps)
        with closing(tally.follow(events, settings.budget)) as followed:
            for event in followed:
                now = time.monotonic()
                log.seconds = now - began
                if isinstance(event, Step):
                    log.add_step(event)
                    if tally.total_steps >= snapshot_due:
                        with suppress(FileInUse, PermissionError):
                            snapshots.keep(folder, snapshot_due, self.finite_weights())
                        snapshot_due = snapshots.next_step(tally.total_steps)
                    if now >= progress.due:
                        progress.update(now)
                    if self.window and not self.window.show(event.render()):
                        self.window = None
                        self.stop(signal.SIGINT)
                    if now >= self.give_up_at:
                        return False
                elif isinstance(event, Update):
                    log.add_update(event)
                elif isinstance(event, Episode):
                    row = log.add_episode(event)
                    if self.on_episode:
                        self.on_episode(row)
                elif isinstance(event, SavePoint):
                    last, pausing = settings.share_done(tally) >= 1, now >= self.pause_at
                    if last or pausing:
                        self._insist(partial(self.save, folder))
                        return last
                    if now >= save_due:
                        try:
                            self.save(folder)
                        except FileInUse as error:
                            note(f"{error}. Training goes on, and will be saved later.")
                        cost = time.monotonic() - now
                        gap = min(max(cost / SAVING_SHARE, SHORTEST_GAP), LONGEST_GAP)
                        save_due = now + cost + (gap if save_every is None else save_every)
        return True

    def _insist(self, write: Callable[[], None]) -> None:
        """For a write that cannot be left for later: wait until its file is free, or Ctrl-C."""
        for attempt in count():
            try:
                return write()
            except FileInUse as error:
                if time.monotonic() >= self.give_up_at:
                    raise
                if not attempt:
                    note(f"{error}. Waiting for that.")

    def stop(self, number: int, _frame: object = None) -> None:
        """Stop at the next save point if one comes soon, or at once when asked twice."""
        self.pause_at = 0.0
        self.give_up_at = 0.0 if self.signal else time.monotonic() + GRACE_SECONDS
        self.signal = number

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # no other gets signals
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, self.stop))
            yield
