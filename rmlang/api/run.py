"""`rmlang.run` and `rmlang.open_run`."""

import functools
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rmlang.api.load import SpecOrPath, as_spec, by_name
from rmlang.diagnostics import Diagnostic, error
from rmlang.experiment.executors import local
from rmlang.experiment.executors.interface import Executor
from rmlang.experiment.plan import Plan, resolved, whole
from rmlang.experiment.provenance import Plugins
from rmlang.experiment.resume import as_stored, plan_of, results_in, resume_command
from rmlang.experiment.run import Experiment, Progress
from rmlang.experiment.variants import Variants
from rmlang.files.run_folder import RunFolder, is_run_folder
from rmlang.files.text import path_name
from rmlang.model.comparison import Results
from rmlang.model.spec import Constant, Spec
lazy from rmlang.experiment.executors import dask

_log = logging.getLogger("rmlang")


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
    progress: Progress | None = None,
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
    executor = _executor(None if jobs is None else whole("jobs", jobs, least=1), cluster)
    out, resume = (None if path is None else Path(path_name(path)) for path in (out, resume))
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
    if resume is not None:
        if out is not None and out.resolve() != resume.resolve():
            raise error("a resumed run stays in its folder, so it takes no other `out`")
        folder = RunFolder.open(resume)
        if not (spec is None or isinstance(spec, Spec)):
            spec = as_spec(spec, plan_of(folder).set)
        experiment = Experiment(*as_stored(folder, spec, set, given, loaded), loaded)
        return experiment.finish(folder, executor, progress, on_diagnostic)
    if spec is None:
        raise error("give a spec to run, or a folder to resume")
    if isinstance(spec, str | os.PathLike) and is_run_folder(Path(spec)):
        command = resume_command(RunFolder.open(Path(spec)))
        raise error(f"{spec} is a run folder, not a spec", help=f"finish it with `{command}`")
    spec = as_spec(spec, set)
    plan = resolved(Plan(spec.overrides, **given), spec)
    experiment = Experiment(plan, Variants.of(spec), loaded)
    return experiment.begin(out, numbered, executor, progress, on_diagnostic)


def open_run(folder: str | os.PathLike[str]) -> Results:
    """The results in a run folder, finished or not. This runs no code and reads no pickle."""
    return results_in(RunFolder.open(Path(path_name(folder))))


def rebuild_report(folder: str | os.PathLike[str]) -> Results:
    """Write a run folder's report, curves and tables again, from its finished runs."""
    stored = RunFolder.open(Path(folder))
    if not (results := results_in(stored)):
        hint = f"finish it with `{resume_command(stored)}`"
        raise error(f"{folder} holds no finished run", help=hint)
    stored.write_tables(results)
    stored.write_report(results)
    return results


def _executor(processes: int | None, cluster: str | None) -> Executor:
    if cluster is None:
        return functools.partial(local.perform, processes=processes)
    return functools.partial(dask.perform, address=cluster)


def _listed(values: object) -> list[object]:
    is_many = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if is_many else [values]  # type: ignore[call-overload]
