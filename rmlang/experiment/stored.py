"""Experiments in run folders: starting a folder, reading one, and rebuilding its report."""

import contextlib
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from rmlang import __version__
from rmlang.diagnostics import error
from rmlang.experiment.adopting import is_adopted
from rmlang.experiment.job import Job
from rmlang.experiment.loading import path_name
from rmlang.experiment.origin import Plugins, fingerprint_of, is_another
from rmlang.experiment.plan import Plan, Variants
from rmlang.files.run_folder import RunFolder
from rmlang.model.comparison import Results
from rmlang.model.spec import Spec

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
    found = {"rmlang": __version__, "python": platform.python_version()}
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
