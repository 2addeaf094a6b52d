"""Experiments in run folders: starting a folder, reading one, and rebuilding its report."""

from __future__ import annotations

import contextlib
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from rmlang import __version__
from rmlang.diagnostics import error
from rmlang.experiment.plan import Plan, Variants
from rmlang.files.run_folder import RunFolder
from rmlang.model.comparison import Results

_LIBRARIES = ("numpy", "numba", "python-sat", "z3-solver", "gymnasium")


def open_run(folder: str | os.PathLike[str]) -> Results:
    """The results in a run folder, finished or not. This runs no code and reads no pickle."""
    return _results_in(RunFolder.open(Path(folder)))


def rebuild_report(folder: str | os.PathLike[str]) -> Results:
    """Write a run folder's report, curves and tables again, from its finished runs."""
    stored = RunFolder.open(Path(folder))
    results = _results_in(stored)
    if not results:
        hint = f"finish it with `rmlang run --resume {folder}`"
        raise error(f"{folder} holds no finished run", help=hint)
    stored.write_tables(results)
    stored.write_report(results)
    return results


def start_folder(
    path: Path, name: str, plan: Plan, variants: Variants, runs: int, plugins: Sequence[str]
) -> RunFolder:
    manifest = {
        "name": name,
        "runs": runs,
        "plan": asdict(plan),
        "plugins": list(plugins),
        "versions": versions(),
    }
    return RunFolder.create(path, manifest, variants.sources)


def plan_of(folder: RunFolder) -> Plan:
    stored = folder.manifest["plan"]
    return Plan(**{name: stored[name] for name in vars(Plan()) if name in stored})


def versions() -> Mapping[str, str]:
    found = {"rmlang": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _results_in(folder: RunFolder) -> Results:
    runs = folder.runs()
    return Results(
        folder.manifest["name"],
        tuple(runs[number] for number in sorted(runs)),
        Variants(folder.sources, plan_of(folder).set),
        folder.path,
        missing=folder.manifest["runs"] - len(runs),
    )
