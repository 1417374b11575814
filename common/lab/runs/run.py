"""A training run in its folder: follows the program's events, and logs, saves and stops."""

import json
import math
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import asdict, replace

import numpy as np

from common.events import Episode, SavePoint, Step, Update
from common.lab.runs.folder import Record, RunFolder, versions
from common.lab.runs.log import Log
from common.lab.runs.progress import Progress
from common.lab.runs.storage import DAMAGE, read_state, write_state
from common.program.errors import UserError
from common.program.main import Program, Weights, prepare
from common.program.settings import TrainingSettings
from common.program.window import Window

# Checkpoints come as often as they can while taking 2% of the time, within these bounds.
SAVING_SHARE, SHORTEST_GAP, LONGEST_GAP = 0.02, 5.0, 270.0
GRACE_SECONDS = 3.0  # how long Ctrl-C waits for a point at which the program can be saved


class Run:
    def __init__(self, program: Program, settings: TrainingSettings) -> None:
        self.program, self.settings = program, settings
        self.agent = prepare(program, settings)
        self.versions = versions(self.agent.model.device)
        self.log = Log()
        self.saved_step = 0
        self.signal = 0  # the one that stopped the run
        self.pause_at = self.give_up_at = math.inf

    def identity(self) -> str:
        """The settings that a checkpoint belongs to: all but those that a resume may change."""
        return json.dumps(asdict(self.settings) | {"steps": None, "device": None}, sort_keys=True)

    def restore(self, folder: RunFolder) -> None:
        file = folder.checkpoint_file
        if not file.exists():
            # The first episode's end is always saved, so this run had not got that far.
            if folder.weights_file.exists() and len(folder.read_episodes()):
                raise UserError(f"{file} is missing; restore it from a copy, or train afresh")
            return
        try:
            state = read_state(file)
            began, now = json.loads(state["identity"].item()), json.loads(self.identity())
            if changed := [name for name in began if began[name] != now.get(name)]:
                was = f"{changed[0]} = {began[changed[0]]}"
                raise UserError(f"{file} was made with {was}; put that back in settings.json")
            self.log.set_state(state["log"])
            self.agent.set_state(state["learner"])
        except DAMAGE:
            raise folder.damaged(file) from None
        self.saved_step = self.log.tally.total_steps

    def finite_weights(self) -> Weights:
        weights = self.agent.model.get_weights()
        if not all(np.isfinite(array).all() for array in weights.values()):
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
        folder.write_weights(weights)
        self.saved_step = self.log.tally.total_steps

    def train(
        self, folder: RunFolder, record: Record, minutes: float | None, window: Window | None
    ) -> bool:
        """Train until the run is finished, which returns True, or is paused or stopped."""
        self.pause_at = time.monotonic() + 60 * (minutes or math.inf)
        with ExitStack() as stack:
            stack.enter_context(self._catching_signals())
            stack.enter_context(self.log.writing(folder, self.agent.model.serialized_graph()))
            # The listings' own prints would break up the progress bar.
            stack.enter_context(redirect_stdout(stack.enter_context(open(os.devnull, "w"))))
            finished = self._follow(folder, record.save_every, window)
            if finished:
                if self.saved_step < self.log.tally.total_steps:  # it ended within an episode
                    folder.write_weights(self.finite_weights())
                folder.write_record(replace(record, finished_at=self.log.tally.total_steps))
        return finished

    def _follow(self, folder: RunFolder, save_every: float | None, window: Window | None) -> bool:
        log, tally, settings = self.log, self.log.tally, self.settings
        events = self.program.train(self.agent, settings, replace(tally))
        began, save_due = time.monotonic() - log.seconds, 0.0
        with (
            closing(tally.follow(events, settings.budget)) as followed,
            closing(Progress(log, settings)) as progress,
        ):
            for event in followed:
                now = time.monotonic()
                log.seconds = now - began
                if isinstance(event, Step):
                    log.epsilon = event.epsilon
                    if now >= progress.due:
                        progress.update(now)
                    if window and not window.show(event.render()):
                        window = None
                        self.stop(signal.SIGINT)
                    if now >= self.give_up_at:
                        return False
                elif isinstance(event, Update):
                    log.add_update(event)
                elif isinstance(event, Episode):
                    log.add_episode(event)
                elif isinstance(event, SavePoint):
                    last, pausing = settings.share_done(tally) >= 1, now >= self.pause_at
                    if last or pausing or now >= save_due:
                        self.save(folder)
                        cost = time.monotonic() - now
                        gap = min(max(cost / SAVING_SHARE, SHORTEST_GAP), LONGEST_GAP)
                        save_due = now + cost + (gap if save_every is None else save_every)
                    if pausing and not last:
                        return False
        return True

    def stop(self, number: int, _frame: object = None) -> None:
        """Stop at the next save point if one comes soon, or at once when asked twice."""
        self.pause_at = 0.0
        self.give_up_at = 0.0 if self.signal else time.monotonic() + GRACE_SECONDS
        self.signal = number

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        with ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, self.stop))
            yield
