"""Sharing jobs between this process and workers.

This process trains from the first moment. A worker takes a job only once it has started, so no
run ever waits for one.
"""

import contextlib
import functools
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable

lazy from joblib import cpu_count

from rmlang.diagnostics import error
from rmlang.experiment.executors.interface import Outcome, Work
from rmlang.experiment.executors.payload import Payload, order_for
from rmlang.experiment.job import Job
lazy from rmlang.experiment import train as training
lazy from rmlang.experiment.executors.worker import Worker, WorkerDied

_PATIENCE_SECONDS = 1.0
"""The first steps of a run are its slowest, so the pace is not judged sooner."""
_SECONDS_PER_WORKER = 1.5
"""How much waiting work makes one more worker worth its start."""
_WORKER_BYTES, _BYTES_PER_OUTCOME = 300e6, 150


def perform(work: Work, processes: int | None) -> None:
    """Without a number of `processes`, all cores are used if the work proves long."""
    _Sharing(work).perform(processes)


class _Sharing:
    def __init__(self, work: Work) -> None:
        jobs, plugins, on_outcome, on_steps = work
        self._waiting = deque(jobs)
        self._handed_back: deque[Job] = deque()
        self._away = 0
        self._changed = threading.Condition()
        self._workers: list[Worker] = []
        self._over = False
        self._hired, self._may_hire = 0, False
        self._on_outcome, self._on_steps = on_outcome, on_steps
        self._payload = functools.lru_cache(maxsize=2)(lambda spec: Payload.of(spec, plugins))
        self._steps_waiting = sum(job.learn.settings.steps for job in jobs)
        self._steps_done = 0
        """By this process."""
        self._began: float | None = None

    def perform(self, processes: int | None) -> None:
        try:
            self._may_hire = processes is None
            if processes is not None:
                self._hire(min(processes, len(self._waiting)) - 1)
            while job := self._take_here():
                outcome: Outcome
                try:
                    outcome = training.train(job, functools.partial(self._stepped, job))
                except Exception as failure:
                    outcome = failure
                self._steps_done += job.learn.settings.steps
                self._on_outcome(job, outcome)
                self._on_steps(0)
        finally:
            with self._changed:
                self._over = True
            for worker in self._workers:
                worker.stop()

    def _take_here(self) -> Job | None:
        with self._changed:
            while self._away and not (self._handed_back or self._waiting):
                self._changed.wait(0.1)
                self._on_steps(0)
            if self._handed_back:
                return self._handed_back.popleft()
            return self._next()

    def _next(self) -> Job | None:
        if self._over or not self._waiting:
            return None
        self._steps_waiting -= self._waiting[0].learn.settings.steps
        return self._waiting.popleft()

    def _stepped(self, job: Job, steps: int) -> None:
        self._on_steps(steps)
        if not (self._may_hire and self._waiting):
            return
        self._began = self._began or time.perf_counter()
        if (seconds := time.perf_counter() - self._began) > _PATIENCE_SECONDS:
            pace = seconds / max(self._steps_done + steps, 1)
            worth = min(int(pace * self._steps_waiting / _SECONDS_PER_WORKER), len(self._waiting))
            if worth > self._hired:
                most = _room_for_workers(job)
                self._hire(min(worth, most))
                self._may_hire = self._hired < most

    def _hire(self, workers: int) -> None:
        """Bring the number of workers up to this."""
        while self._hired < workers:
            self._hired += 1
            threading.Thread(target=self._employ, args=(Worker,), daemon=True).start()

    def _employ(self, new_worker: Callable[[], Worker]) -> None:
        """Keep one worker busy, and replace it if it dies."""
        try:
            while self._waiting:
                with self._changed:
                    if self._over:
                        return
                    self._workers.append(worker := new_worker())
                worker.start()
                self._feed(worker)
        except Exception as failure:
            if not self._over:
                logging.getLogger("rmlang").warning("A worker could not start: %r", failure)

    def _feed(self, worker: Worker) -> None:
        while job := self._take_away():
            outcome: Outcome | None = None
            try:
                outcome = worker.train(self._payload(job.spec), order_for(job))
            except WorkerDied:
                hint = "if memory ran out, try fewer `--jobs`"
                outcome = error("the worker's process died", job.learn.span, hint)
                return
            except Exception:
                # It may need what only this process has, such as an environment registered in a
                # notebook. If it fails here too, the error comes with its own traceback.
                pass
            finally:
                self._bring_home(job, outcome)

    def _take_away(self) -> Job | None:
        with self._changed:
            if job := self._next():
                self._away += 1
            return job

    def _bring_home(self, job: Job, outcome: Outcome | None) -> None:
        with self._changed:
            if outcome is None:
                self._handed_back.append(job)
            elif not self._over:
                self._on_outcome(job, outcome)
            self._away -= 1
            self._changed.notify()


def _room_for_workers(job: Job) -> int:
    """One for each other core, if half of the machine's memory is likely to hold them."""
    memory = 8e9
    with contextlib.suppress(AttributeError):  # Windows does not tell.
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    outcomes = len(job.spec.mdp.successor) if job.spec.mdp else 0
    fitting = memory / 2 / (_WORKER_BYTES + _BYTES_PER_OUTCOME * outcomes)
    return int(min(cpu_count() - 1, fitting))
