"""Experiments in run folders: starting a folder, reading one, and rebuilding its report."""

import contextlib
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path

import numpy as np

from rmlang.diagnostics import Diagnostic, error, warning
from rmlang.experiment.adopting import is_adopted
from rmlang.experiment.job import Job
from rmlang.experiment.loading import path_name
from rmlang.experiment.plan import Plan, Variants
from rmlang.experiment.provenance import Plugins, fingerprint_of, is_another
from rmlang.files.run_folder import RunFolder
from rmlang.model.comparison import Results
from rmlang.model.spec import Spec
from rmlang.version import VERSION
from rmlang.views.results.comparison import title
lazy from rmlang.analysis.judge import Judge
lazy from rmlang.experiment.setup import arena_for

_LIBRARIES = ("numpy", "numba", "python-sat", "z3-solver", "gymnasium")


def open_run(folder: str | os.PathLike[str]) -> Results:
    """The results in a run folder, finished or not. This runs no code and reads no pickle."""
    return _results_in(RunFolder.open(Path(path_name(folder))))


def rebuild_report(folder: str | os.PathLike[str]) -> Results:
    """Write a run folder's report, curves and tables again, from its finished runs."""
    stored = RunFolder.open(Path(folder))
    results = _results_in(stored)
    if not results:
        hint = f"finish it with `{resume_command(stored)}`"
        raise error(f"{folder} holds no finished run", help=hint)
    stored.write_tables(results)
    stored.write_report(results)
    return results


def start_folder(
    path: Path, name: str, plan: Plan, variants: Variants, jobs: Sequence[Job], plugins: Plugins
) -> RunFolder:
    manifest = {
        "name": name,
        "runs": sum(len(job.tasks) for job in jobs),
        "plan": asdict(plan),
        "plugins": list(plugins.names),
        "plugin_checksums": dict(plugins.checksums),
        "fingerprints": [fingerprint_of(spec) for spec in _specs(jobs)],
        "versions": versions(),
        "horizon_counted": True,
    }
    return RunFolder.create(path, manifest, variants.sources)


def refuse_another_environment(folder: RunFolder, jobs: Sequence[Job], plugins: Plugins) -> None:
    hint = "new runs would not be comparable: undo the change, or start a new run"
    if module := plugins.edited_since(folder.manifest.get("plugin_checksums", {})):
        raise error(f"the plugin `{module}` was changed after {folder.path} began", help=hint)
    if any(map(is_another, _specs(jobs), folder.manifest.get("fingerprints", ()), strict=False)):
        raise error(
            f"the environment or its labels are not those that {folder.path} ran on", help=hint
        )


def as_begun(folder: RunFolder, jobs: Sequence[Job]) -> tuple[list[Job], list[Diagnostic]]:
    """The jobs that finish a folder, and a warning if it is from before `horizon` counted.

    Such a folder's `qrm` did not plan. It is finished only if its runs score the same today.
    """
    if folder.manifest.get("horizon_counted"):
        return list(jobs), []
    stored, places = folder.runs(), [(job, task) for job in jobs for task in range(len(job.tasks))]
    if len(stored) == len(places):
        return list(jobs), []
    said = f"{folder.path} was begun by an earlier rmlang, whose figures ignore `horizon`"
    for number, run in stored.items():
        job, task = places[number - 1]
        if not run.sampled and isinstance(judge := arena_for(job).judges[task], Judge):
            now = judge.optimum, judge.final_value(run.policy)
            if not np.allclose(now, (run.optimum or 0, run.value), rtol=1e-6, atol=0):
                raise error(
                    f"{said}, so new runs would not be comparable",
                    notes=[
                        f"{title(run)} has the value {run.value:.6g} of {run.optimum:.6g}, "
                        f"and would now have {now[1]:.6g} of {now[0]:.6g}"
                    ],
                    help="start a new run; `rmlang report` still shows this one",
                )
    notes = ["it changes no saved value or optimum, but it may change earlier points of curves"]
    return list(map(_without_planning, jobs)), [warning(said, notes=notes)]


def _without_planning(job: Job) -> Job:
    if job.learn.algorithm != "qrm":
        return job
    return replace(job, learn=replace(job.learn, settings=replace(job.learn.settings, plan=False)))


def resume_command(folder: RunFolder, plugins: Sequence[str] = ()) -> str:
    """Without `plugins`, it names those that the run began with."""
    if is_adopted(folder.sources[0]):
        return f"rmlang.run(spec, resume={str(folder.path)!r})"
    names = plugins or folder.manifest.get("plugins", ())
    flags = [word for name in names for word in ("--plugin", name)]
    return shlex.join(["rmlang", "run", "--resume", str(folder.path), *flags])


def plan_of(folder: RunFolder) -> Plan:
    stored = folder.manifest["plan"]
    return Plan(**{name: stored[name] for name in vars(Plan()) if name in stored})


def versions() -> Mapping[str, str]:
    found = {"rmlang": VERSION, "python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _specs(jobs: Sequence[Job]) -> list[Spec]:
    return list(dict.fromkeys(job.spec for job in jobs))


def _results_in(folder: RunFolder) -> Results:
    runs = folder.runs()
    return Results(
        folder.manifest["name"],
        tuple(runs[number] for number in sorted(runs)),
        Variants(folder.sources, plan_of(folder).set),
        folder.path,
        missing=folder.manifest["runs"] - len(runs),
    )
