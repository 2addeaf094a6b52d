"""Running an experiment: every learn block of a spec, over seeds and sweep points."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rmlang.diagnostics import Diagnostic, RmlangError, warning
from rmlang.experiment.executors.interface import Executor, Work
from rmlang.experiment.executors.payload import noting
from rmlang.experiment.job import Job
from rmlang.experiment.plan import Plan, jobs_for
from rmlang.experiment.provenance import Plugins
from rmlang.experiment.recorder import Recorder
from rmlang.experiment.resume import (
    as_begun,
    refuse_other_code,
    resume_command,
    start_folder,
    versions,
)
from rmlang.experiment.variants import Variants
from rmlang.files.run_folder import RunFolder, new_folder
from rmlang.model.algorithm import Learn
from rmlang.model.comparison import Results
from rmlang.model.results import Run
from rmlang.model.spec import Spec
from rmlang.views.results.comparison import problems
lazy from rmlang.analysis.checks import vet

type Progress = Callable[[float, int, int], None]
type Tell = Callable[[Diagnostic], None]

_log = logging.getLogger("rmlang")
_QUICK_TABLES = 1000
"""For more runs, the tables take too long to write after Ctrl-C."""


class Unfinished(RmlangError):
    """The disk or the cluster failed. `results` holds all that had been learned by then."""

    def __init__(self, *diagnostics: Diagnostic, results: Results) -> None:
        super().__init__(*diagnostics)
        self.results = results


class Experiment:
    """A resolved plan, with each variant of its spec compiled."""

    def __init__(self, plan: Plan, variants: Variants, plugins: Plugins) -> None:
        self._plan, self._variants, self._plugins = plan, variants, plugins
        self._jobs = jobs_for(plan, variants)

    def begin(
        self,
        out: Path | None,
        numbered: bool,
        executor: Executor,
        progress: Progress | None,
        tell: Tell,
    ) -> Results:
        for diagnostic in _warnings(self._jobs, None):
            tell(diagnostic)
        name, folder = Path(self._variants.sources[0].name).stem.strip("<>"), None
        if out is not None:
            path = new_folder(out, name) if numbered else out
            folder = start_folder(path, name, self._plan, self._variants, self._jobs, self._plugins)
        try:
            return self._perform(name, folder, {}, executor, progress, tell)
        except RmlangError as failure:
            if folder and not isinstance(failure, Unfinished):
                folder.discard()
            raise

    def finish(
        self, folder: RunFolder, executor: Executor, progress: Progress | None, tell: Tell
    ) -> Results:
        refuse_other_code(folder, self._jobs, self._plugins)
        stored = folder.runs()
        self._jobs, doubts = as_begun(folder, stored, self._jobs)
        for diagnostic in (*doubts, *_warnings(self._jobs, folder)):
            tell(diagnostic)
        return self._perform(folder.manifest["name"], folder, stored, executor, progress, tell)

    def _perform(
        self,
        name: str,
        folder: RunFolder | None,
        stored: dict[int, Run],
        executor: Executor,
        progress: Progress | None,
        tell: Tell,
    ) -> Results:
        blank = Results(name, (), self._variants, folder.path if folder else None)
        recorder = Recorder(blank, self._jobs, stored, folder)
        all_steps = sum(job.learn.settings.steps for job in recorder.jobs)

        def on_steps(steps: int) -> None:
            recorder.check()
            if progress:
                progress((recorder.steps + steps) / all_steps, len(recorder), recorder.planned)

        try:
            with _saved(recorder, folder, self._plugins):
                executor(Work(recorder.jobs, self._plugins, recorder.take, on_steps))
            if not (results := recorder.results()):
                raise RmlangError(*results.errors) from next(iter(recorder.failures.values()))
        except RmlangError as failure:
            if len(recorder):
                raise Unfinished(*failure.diagnostics, results=recorder.results()) from None
            raise
        for diagnostic in problems(results):
            tell(diagnostic)
        return results


def _warnings(jobs: Sequence[Job], resumed: RunFolder | None) -> Iterable[Diagnostic]:
    """Each once, however many sweep points share it."""
    learns: dict[Spec, dict[Learn, None]] = {}
    for job in jobs:
        learns.setdefault(job.spec, {})[job.learn] = None
    found: list[Diagnostic] = []
    for spec, chosen in learns.items():
        found += [*spec.warnings, *vet(replace(spec, learns=tuple(chosen)))]
    if resumed:
        then, now = resumed.manifest["versions"], versions()
        notes = [
            f"{n} was {then[n]}, and is {now[n]}" for n in now if then.get(n, now[n]) != now[n]
        ]
        if notes:
            found.append(warning("the runs to come may differ from the saved ones", notes=notes))
    return dict.fromkeys(found)


@contextlib.contextmanager
def _saved(recorder: Recorder, folder: RunFolder | None, plugins: Plugins) -> Iterator[None]:
    """However training ends, what has finished is written."""
    if folder is None:
        yield
        return

    def kept() -> str:
        command = resume_command(folder, plugins.names)
        return f"{recorder.saved:,} of {recorder.planned:,} runs are saved; finish with `{command}`"

    try:
        try:
            yield
        finally:
            recorder.wait()
        recorder.check()
        if results := recorder.results():
            folder.write_tables(results)
            folder.write_report(results)
    except KeyboardInterrupt:
        with contextlib.suppress(RmlangError):
            if len(recorder) <= _QUICK_TABLES:
                folder.write_tables(recorder.results())
        _log.warning("%s.", kept())
        raise
    except RmlangError as failure:
        raise (noting(failure, kept()) if len(recorder) else failure) from None
