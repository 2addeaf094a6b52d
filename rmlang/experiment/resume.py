"""Experiments in run folders: starting a folder, reading one, and finishing it as it was begun."""

import contextlib
import copy
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from rmlang.diagnostics import Diagnostic, RmlangError, error, warning
from rmlang.experiment.executors.payload import noting
from rmlang.experiment.job import Job
from rmlang.experiment.plan import Plan, resolved
from rmlang.experiment.provenance import Plugins, code_checksums, fingerprint_of, is_another
from rmlang.experiment.variants import Variants
from rmlang.files.environment_objects import as_written, object_json, stored_object
from rmlang.files.run_folder import RunFolder
from rmlang.model.comparison import Results
from rmlang.model.results import Run
from rmlang.model.spec import Constant, Spec
from rmlang.version import VERSION
from rmlang.views.results.comparison import title
lazy from rmlang.experiment.setup import setup_for

_LIBRARIES = ("numpy", "numba", "python-sat", "z3-solver", "gymnasium")


def start_folder(
    path: Path, name: str, plan: Plan, variants: Variants, jobs: Sequence[Job], plugins: Plugins
) -> RunFolder:
    manifest = {
        "name": name,
        "runs": sum(len(job.tasks) for job in jobs),
        "plan": asdict(plan),
        "plugins": list(plugins.names),
        "plugin_checksums": dict(plugins.checksums),
        "code_checksums": code_checksums(jobs),
        "environment_object": object_json(variants.environment),
        "fingerprints": [fingerprint_of(spec) for spec in _specs(jobs)],
        "versions": versions(),
        "horizon_counted": True,
    }
    return RunFolder.create(path, manifest, variants.sources)


def as_stored(
    folder: RunFolder,
    spec: Spec | None,
    set: Mapping[str, Constant],
    given: Mapping[str, Any],
    plugins: Plugins,
) -> tuple[Plan, Variants]:
    """What is given again on resuming must be what the folder was started with."""
    plan, command = plan_of(folder), resume_command(folder, plugins.names)
    hint, handed = f"`{command}` needs nothing else", stored_object(folder)
    if handed:
        hint = f"build the spec with rmlang.from_gymnasium as before, and call `{command}`"
    folder.reopen()
    variants = Variants(folder.sources, plan.set)
    if spec:
        texts, sources = as_written(folder), [spec.source, *spec.included]
        is_same = all(source.text.rstrip() in texts for source in sources)
        if not (
            is_same and handed == (spec.environment_object and spec.environment_object.unnamed)
        ):
            raise error(f"{spec.source.name} is not the spec that {folder.path} ran", help=hint)
        set = {**spec.overrides, **set}
        if handed:
            kept = folder.sources if folder.manifest.get("environment_object") else sources
            variants = Variants(kept, plan.set, spec.environment_object)
    elif handed:
        raise error(f"{folder.path} ran on an environment that only Python has", help=hint)
    try:
        base = variants.base
    except RmlangError as failure:
        flags = "".join(f" --plugin {name}" for name in folder.manifest.get("plugins", ()))
        raise (noting(failure, f"the run began with{flags}") if flags else failure) from None
    changed = ["set"] * (set != plan.set and variants.with_set(set).constants != base.constants)
    asked = resolved(replace(plan, **given), base)
    changed += [name for name in given if getattr(asked, name) != getattr(plan, name)]
    if changed:
        raise error(f"{folder.path} was started with another `{changed[0]}`", help=hint)
    return plan, variants


def refuse_other_code(folder: RunFolder, jobs: Sequence[Job], plugins: Plugins) -> None:
    hint = "new runs would not be comparable: undo the change, or start a new run"
    if module := plugins.edited_since(folder.manifest.get("plugin_checksums", {})):
        raise error(f"the plugin `{module}` was changed after {folder.path} began", help=hint)
    then = folder.manifest.get("code_checksums", {})
    for what, now in code_checksums(jobs).items():
        if then.get(what, now) != now:
            raise error(f"the {what} was changed after {folder.path} began", help=hint)
    if any(map(is_another, _specs(jobs), folder.manifest.get("fingerprints", ()), strict=False)):
        raise error(
            f"the environment or its labels are not those that {folder.path} ran on", help=hint
        )


def as_begun(
    folder: RunFolder, stored: Mapping[int, Run], jobs: Sequence[Job]
) -> tuple[list[Job], list[Diagnostic]]:
    """The jobs that finish a folder, and a warning if it is from before `horizon` counted.

    Such a folder's `qrm` did not plan. It is finished only if its runs score the same today.
    """
    if folder.manifest.get("horizon_counted"):
        return list(jobs), []
    places = [(job, task) for job in jobs for task in range(len(job.tasks))]
    if len(stored) == len(places):
        return list(jobs), []
    said = f"{folder.path} was begun by an earlier rmlang, whose figures ignore `horizon`"
    for number, run in stored.items():
        job, task = places[number - 1]
        if not run.sampled and (judge := setup_for(job).judges[task]).optimum is not None:
            now = judge.optimum, judge.final_estimate(run.policy, run.steps)[0]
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
    if "plan" not in job.algorithm.settings:
        return job
    return replace(
        job, learn=replace(job.learn, settings=copy.replace(job.learn.settings, plan=False))
    )


def resume_command(folder: RunFolder, plugins: Sequence[str] = ()) -> str:
    """Without `plugins`, it names those that the run began with."""
    if stored_object(folder):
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


def results_in(folder: RunFolder) -> Results:
    runs = folder.runs()
    handed = stored_object(folder) if folder.manifest.get("environment_object") else None
    return Results(
        folder.manifest["name"],
        tuple(runs[number] for number in sorted(runs)),
        Variants(folder.sources, plan_of(folder).set, handed, with_learns=False),
        folder.path,
        missing=folder.manifest["runs"] - len(runs),
    )
