"""Collecting the outcomes of jobs, and saving each as it comes."""

import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from rmlang.diagnostics import Diagnostic, RmlangError
from rmlang.experiment.executors.interface import Outcome
from rmlang.experiment.job import Job
from rmlang.files.run_folder import RunFolder
from rmlang.model.comparison import Results
from rmlang.model.results import Run
from rmlang.views.results.comparison import assignments, told_once

_TABLES_SECONDS, _TABLES_SHARE = 0.5, 0.02
"""While runs come in, the tables are rewritten this often, if that takes no more of the time."""
_BACKLOG = 100
"""With more runs than this unsaved, training pauses, since Ctrl-C would have to wait for them."""


class Recorder:
    """Saving has a thread of its own: workers rarely wait for it, and Ctrl-C does not break it."""

    def __init__(
        self,
        blank: Results,
        jobs: Sequence[Job],
        stored: Mapping[int, Run],
        folder: RunFolder | None,
    ) -> None:
        """`blank` has all but the runs. `stored` holds those that are in the folder already."""
        self._blank, self._folder, self._runs = blank, folder, dict(stored)
        self._numbers: dict[Job, range] = {}
        self.planned = 0
        for job in jobs:
            self._numbers[job] = range(self.planned + 1, self.planned + 1 + len(job.tasks))
            self.planned += len(job.tasks)
        self.jobs = [job for job in jobs if not all(n in stored for n in self._numbers[job])]
        """What is left to do."""
        self.saved = len(stored)
        self.steps = 0
        """Of the jobs that have come to an end."""
        self.failures: dict[Job, Exception] = {}
        self._guard = threading.Lock()
        self._saver = ThreadPoolExecutor(1)
        self._fault: BaseException | None = None
        self._tables_due = time.perf_counter() + _TABLES_SECONDS

    def __len__(self) -> int:
        return len(self._runs)

    def take(self, job: Job, outcome: Outcome) -> None:
        saving = None
        with self._guard:
            self.steps += job.learn.settings.steps
            if isinstance(outcome, Exception):
                self.failures[job] = outcome
                return
            for number, run in zip(self._numbers[job], outcome, strict=True):
                if self._runs.setdefault(number, run) is run and self._folder:
                    saving = self._saver.submit(self._save, self._folder, number, run)
                    saving.add_done_callback(self._note_fault)
            is_behind = len(self._runs) - self.saved > _BACKLOG
        if saving and is_behind:
            wait([saving])

    def check(self) -> None:
        """Raises if something could not be saved."""
        if self._fault:
            raise self._fault

    def wait(self) -> None:
        self._saver.shutdown()

    def results(self) -> Results:
        with self._guard:
            runs = tuple(self._runs[number] for number in sorted(self._runs))
            failed = sorted(self.failures.items(), key=lambda one: self._numbers[one[0]].start)
        errors = told_once(
            (diagnostic, _whose(job), job.seed)
            for job, failure in failed
            for diagnostic in _diagnostics(failure)
        )
        missing = self.planned - len(runs)
        return replace(self._blank, runs=runs, missing=missing, errors=tuple(errors))

    def _save(self, folder: RunFolder, number: int, run: Run) -> None:
        folder.add(number, run)
        self.saved += 1
        now = time.perf_counter()
        if now > self._tables_due and self.saved == len(self) < self.planned:
            spent = time.thread_time()
            folder.write_tables(self.results())
            spent = time.thread_time() - spent
            self._tables_due = now + max(_TABLES_SECONDS, spent / _TABLES_SHARE)

    def _note_fault(self, saving: Future[None]) -> None:
        self._fault = self._fault or saving.exception()


def _whose(job: Job) -> str:
    point = f" with {assignments(job.sweep)}" if job.sweep else ""
    return f"{job.learn.name} on {', '.join(job.tasks)}{point}"


def _diagnostics(failure: Exception) -> Sequence[Diagnostic]:
    if isinstance(failure, RmlangError):
        return failure.diagnostics
    if isinstance(failure, MemoryError):
        return [Diagnostic("this needs more memory than is available")]
    return [Diagnostic(f"training failed with {type(failure).__name__}: {failure}")]
