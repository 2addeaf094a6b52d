"""Running an experiment: every learn block of a spec, over seeds and sweep points."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rmlang.diagnostics import Diagnostic, RmlangError, error, warning
from rmlang.experiment.adopting import is_adopted, lasting_text
from rmlang.experiment.executors.local import Crew
from rmlang.experiment.executors.payload import noting
from rmlang.experiment.job import Job
from rmlang.experiment.loading import SpecOrPath, as_spec, by_name, path_name
from rmlang.experiment.plan import Plan, Variants, jobs_for, settle, whole
from rmlang.experiment.provenance import Plugins
from rmlang.experiment.recorder import Keeper
from rmlang.experiment.resume import (
    as_begun,
    plan_of,
    refuse_another_environment,
    resume_command,
    start_folder,
    versions,
)
from rmlang.files.run_folder import RunFolder, is_run_folder, new_folder
from rmlang.model.comparison import Results
from rmlang.model.settings import Learn
from rmlang.model.spec import Constant, Spec
from rmlang.views.results.comparison import problems
lazy from rmlang.analysis.checks import vet
lazy from rmlang.experiment.executors.dask import perform_on_cluster

_log = logging.getLogger("rmlang")
_QUICK_TABLES = 1000
"""For more runs, the tables take too long to write after Ctrl-C."""


class Unfinished(RmlangError):
    """The disk or the cluster failed. `results` holds all that had been learned by then."""

    def __init__(self, *diagnostics: Diagnostic, results: Results) -> None:
        super().__init__(*diagnostics)
        self.results = results


def run(
    spec: SpecOrPath | None = None,
    *,
    set: Mapping[str, Constant] | None = None,
    only: str | Iterable[str] | None = None,
    steps: int | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    sweep: Mapping[str, Iterable[Constant]] | None = None,
    save_traces: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    plugins: str | Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    numbered: bool = False,
    resume: str | os.PathLike[str] | None = None,
    progress: Callable[[float, int, int], None] | None = None,
    on_diagnostic: Callable[[Diagnostic], None] = lambda one: _log.warning(one.render()),
) -> Results:
    """Train the learn blocks of a spec, or of the file at a path.

    `set` overrides constants, and `sweep` gives values to try for constants and settings. Seeds
    count up from `seed`. `jobs` is a number of processes; by default, long work uses all cores.

    Nothing is saved without `out`, a new or empty folder; if `numbered`, the run goes to a new
    folder inside it. `resume` finishes the experiment in a folder, and needs no other argument.

    `progress` is told the share done, the runs done and all runs. `on_diagnostic` is told of
    warnings before training, and of failed runs after it. Only if all fail does this raise.
    """
    jobs = None if jobs is None else whole("jobs", jobs, least=1)
    out, resume = (None if path is None else path_name(path) for path in (out, resume))
    set, sweep = by_name(set, "set"), by_name(sweep, "sweep")
    loaded = Plugins.load([path_name(name) for name in _listed(plugins)])
    given: dict[str, Any] = {
        "only": [str(name) for name in _listed(only or ())] or None,
        "steps": steps,
        "seeds": seeds,
        "seed": seed,
        "sweep": {name: _listed(values) for name, values in sweep.items()} if sweep else None,
        "save_traces": save_traces or None,
    }
    given = {name: value for name, value in given.items() if value is not None}
    folder = None
    if resume is not None:
        if out is not None and Path(out).resolve() != Path(resume).resolve():
            raise error("a resumed run stays in its folder, so it takes no other `out`")
        folder = RunFolder.open(Path(resume))
        plan, variants = _as_stored(folder, spec, set, given, loaded)
    elif spec is None:
        raise error("give a spec to run, or a folder to resume")
    elif isinstance(spec, str | os.PathLike) and is_run_folder(Path(spec)):
        command = resume_command(RunFolder.open(Path(spec)))
        raise error(f"{spec} is a run folder, not a spec", help=f"finish it with `{command}`")
    else:
        variants = Variants.of(as_spec(spec, set))
        plan = settle(Plan(variants.base.overrides, **given), variants)

    planned, doubts = jobs_for(plan, variants), list[Diagnostic]()
    if folder:
        refuse_another_environment(folder, planned, loaded)
        planned, doubts = as_begun(folder, planned)
    for diagnostic in (*doubts, *_warnings(planned, folder)):
        on_diagnostic(diagnostic)
    name = folder.manifest["name"] if folder else Path(variants.sources[0].name).stem.strip("<>")
    if folder is None and out is not None:
        path = new_folder(Path(out), name) if numbered else Path(out)
        folder = start_folder(path, name, plan, variants, planned, loaded)
    blank = Results(name, (), variants, folder.path if folder else None)
    keeper = Keeper(blank, planned, folder.runs() if folder else {}, folder)
    try:
        with _saved(keeper, folder, loaded):
            _perform(keeper, jobs, cluster, loaded, progress)
        if not (results := keeper.results()):
            raise RmlangError(*results.errors) from next(iter(keeper.failures.values()))
    except RmlangError as failure:
        if len(keeper):
            raise Unfinished(*failure.diagnostics, results=keeper.results()) from None
        if folder and resume is None:
            folder.discard()
        raise
    for diagnostic in problems(results):
        on_diagnostic(diagnostic)
    return results


def _listed(values: object) -> list[object]:
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _as_stored(
    folder: RunFolder,
    spec: SpecOrPath | None,
    set: Mapping[str, Constant],
    given: Mapping[str, Any],
    plugins: Plugins,
) -> tuple[Plan, Variants]:
    """What is given again on resuming must be what the folder was started with."""
    stored, command = plan_of(folder), resume_command(folder, plugins.names)
    hint = f"`{command}` needs nothing else"
    if adopted := is_adopted(folder.sources[0]):
        hint = f"build the spec with rmlang.from_gymnasium as before, and call `{command}`"
    folder.reopen()
    sources = list(folder.sources)
    if spec is not None:
        again = spec if isinstance(spec, Spec) else as_spec(spec, stored.set)
        texts = [lasting_text(source) for source in sources]
        if any(lasting_text(source) not in texts for source in (again.source, *again.included)):
            raise error(f"{again.source.name} is not the spec that {folder.path} ran", help=hint)
        set = {**again.overrides, **set}
        if adopted:  # The stored id may stand for another environment by now.
            sources[0] = replace(sources[0], text=again.source.text)
    variants = Variants(sources, stored.set)
    try:
        base = variants.base
    except RmlangError as failure:
        flags = "".join(f" --plugin {name}" for name in folder.manifest.get("plugins", ()))
        raise (noting(failure, f"the run began with{flags}") if flags else failure) from None
    if adopted and base.gymnasium and not base.gymnasium.registration:
        raise error(f"{folder.path} ran on an environment that only Python has", help=hint)
    changed = (
        ["set"] if set != stored.set and as_spec(base, set).constants != base.constants else []
    )
    asked = settle(replace(stored, **given), variants)
    changed += [name for name in given if getattr(asked, name) != getattr(stored, name)]
    if changed:
        raise error(f"{folder.path} was started with another `{changed[0]}`", help=hint)
    return stored, variants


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


def _perform(
    keeper: Keeper,
    processes: int | None,
    cluster: str | None,
    plugins: Plugins,
    progress: Callable[[float, int, int], None] | None,
) -> None:
    all_steps = sum(job.learn.settings.steps for job in keeper.jobs)

    def on_steps(steps: int) -> None:
        keeper.check()
        if progress:
            progress((keeper.steps + steps) / all_steps, len(keeper), keeper.planned)

    if cluster is None:
        Crew(keeper.jobs, plugins, keeper.take, on_steps).perform(processes)
    else:
        perform_on_cluster(cluster, keeper.jobs, plugins, keeper.take, on_steps)


@contextlib.contextmanager
def _saved(keeper: Keeper, folder: RunFolder | None, plugins: Plugins) -> Iterator[None]:
    """However training ends, what has finished is written."""
    if folder is None:
        yield
        return

    def kept() -> str:
        command = resume_command(folder, plugins.names)
        return f"{keeper.saved:,} of {keeper.planned:,} runs are saved; finish with `{command}`"

    try:
        try:
            yield
        finally:
            keeper.wait()
        keeper.check()
        if results := keeper.results():
            folder.write_tables(results)
            folder.write_report(results)
    except KeyboardInterrupt:
        with contextlib.suppress(RmlangError):
            if len(keeper) <= _QUICK_TABLES:
                folder.write_tables(keeper.results())
        _log.warning("%s.", kept())
        raise
    except RmlangError as failure:
        raise (noting(failure, kept()) if len(keeper) else failure) from None
