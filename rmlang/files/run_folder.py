"""A run folder on disk. docs/experiments.md describes the format.

`experiment.json`, `spec/` and `runs/` are the record, and are never rewritten. The other files are
derived from them.
"""

import contextlib
import csv
import io
import itertools
import json
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rmlang.diagnostics import Source, error
from rmlang.files.records import FORMAT, Json, record_of, results_json, run_from
from rmlang.model.comparison import Results
from rmlang.model.results import Run
from rmlang.views.results.comparison import problems, swept_names
from rmlang.views.results.curves import curves_svg_and_pdf
from rmlang.views.results.report import report_html
lazy from rmlang.files.traces import traces_csv

_MANIFEST = "experiment.json"
_CURVE_COLUMNS = ("learn", "algorithm", "task", "seed", "step", "value", "optimum")


@dataclass(frozen=True)
class RunFolder:
    path: Path
    manifest: Json
    sources: Sequence[Source]
    """The spec, then its imports and maps, under the names that they had when it was run."""

    @classmethod
    def create(cls, path: Path, manifest: Json, sources: Sequence[Source]) -> RunFolder:
        """`path` must be new or empty."""
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            if any(path.iterdir()):
                raise error(
                    f"{path} is not empty, and a run never overwrites anything",
                    help="name a new folder"
                    + f", or finish that run with `--resume {path}`" * (path / _MANIFEST).exists(),
                )
            # Of two runs that race for one folder, only one can make this.
            (path / "runs").mkdir()
        places = _places_for(sources)
        files = [
            {"name": one.name, "path": place, "crc32": _checksum(one)}
            for one, place in zip(sources, places, strict=True)
        ]
        folder = cls(path, {"format": FORMAT, **manifest, "files": files}, sources)
        try:
            for source, place in zip(sources, places, strict=True):
                folder._write(place, source.text)
            folder._write(_MANIFEST, _json(folder.manifest, indent=2))
        except BaseException:
            folder.discard()
            raise
        return folder

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        if not is_run_folder(path):
            inside = next(path.glob(f"*/{_MANIFEST}"), None)
            raise error(
                f"{path} is not a run folder: it has no {_MANIFEST}"
                if os.path.exists(path)  # noqa: PTH110
                else f"there is no folder {path}",
                help=f"name one of the folders in it, such as {inside.parent}" if inside else None,
            )
        with _reading(path / _MANIFEST):
            manifest = json.loads(_text(path / _MANIFEST))
            if manifest["format"] > FORMAT:
                raise error(
                    f"{path} has format {manifest['format']}, and this rmlang reads up to {FORMAT}",
                    help="upgrade rmlang",
                )
            _ = manifest["name"], manifest["runs"] + 0, {**manifest["versions"], **manifest["plan"]}
            _ = {**manifest.get("plugin_checksums", {})}, [*manifest.get("fingerprints", ())]
            files = [(one["name"], path / one["path"]) for one in manifest["files"]]
        sources = []
        for name, place in files:
            with _reading(place):
                if path.resolve() not in place.resolve().parents:
                    raise ValueError("it lies outside the run folder")
                sources.append(Source(name, _text(place)))
        return cls(path, manifest, sources)

    def runs(self) -> dict[int, Run]:
        """The finished runs, by their number in the plan."""
        found = {}
        for place in self.path.glob("runs/[0-9]*-*/"):
            with _reading(place, "delete that folder; `rmlang run --resume` then makes it again"):
                record = json.loads(_text(place / "run.json"))
                with np.load(place / "arrays.npz", allow_pickle=False) as arrays:
                    found[record["number"]] = run_from(record, arrays, self.sources)
        return found

    def add(self, number: int, run: Run) -> None:
        """The run's folder appears whole, or not at all."""
        digits = len(str(self.manifest["runs"]))
        name = f"{number:0{digits}}-{_slug(run.learn)}-{_slug(run.task)}-seed{run.seed}"
        if (self.path / "runs" / name).exists():  # Another process is resuming this folder too.
            return
        record, arrays = record_of(run, self.sources)
        with _staged(self.path / "runs" / name) as draft:
            draft.mkdir(parents=True)
            (draft / "run.json").write_bytes(_json({"number": number, **record}).encode())
            np.savez_compressed(draft / "arrays.npz", allow_pickle=False, **arrays)
            if run.learned:
                (draft / "machine.rm").write_bytes(f"{run.learned.source}\n".encode())
            if run.traces is not None:
                (draft / "traces.csv").write_bytes(traces_csv(run.traces).encode())

    def write_tables(self, results: Results) -> None:
        versions = {"versions": self.manifest["versions"]}
        self._write("result.json", _json(results_json(results, problems(results)) | versions))
        self._write("curves.csv", _curves_csv(results))

    def write_report(self, results: Results) -> None:
        curves, pdf = curves_svg_and_pdf(results)
        self._write("curves.svg", curves)
        self._write("curves.pdf", pdf)
        page = report_html(results, curves, self.sources, self.manifest["versions"])
        self._write("report.html", page)

    def reopen(self) -> None:
        """Make sure that runs can be added, and clear away what a killed one left half written."""
        for source, file in zip(self.sources, self.manifest["files"], strict=True):
            if _checksum(source) != file.get("crc32"):
                raise error(
                    f"{self.path / file['path']} was changed after the run began",
                    help="new runs would not be comparable: undo the change, or start a new run",
                )
        with _writing(self.path):
            for draft in [*self.path.glob(".*.partial"), *self.path.glob("runs/.*.partial")]:
                _remove(draft)
            probe = self.path / "runs" / ".probe.partial"
            probe.parent.mkdir(exist_ok=True)
            probe.write_bytes(b"\n")
            probe.unlink()

    def discard(self) -> None:
        """Take back `create`, where no run came of it."""
        for name in _MANIFEST, "spec", "runs":
            _remove(self.path / name)
        with contextlib.suppress(OSError):
            self.path.rmdir()

    def _write(self, name: str, content: str | bytes) -> None:
        with _staged(self.path / name) as draft:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )


def is_run_folder(path: Path) -> bool:
    return os.path.isfile(path / _MANIFEST)  # noqa: PTH113 (Path's raises without permission)


def new_folder(parent: Path, name: str) -> Path:
    """Make `parent/name-N`, numbered after the last."""
    stem = _slug(name)
    with _writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        taken = (re.fullmatch(rf"{stem}-([0-9]+)", one.name) for one in parent.iterdir())
        numbers = itertools.count(max((int(match[1]) for match in taken if match), default=0) + 1)
        while True:
            with contextlib.suppress(FileExistsError):
                (path := parent / f"{stem}-{next(numbers)}").mkdir()
                return path


def _places_for(sources: Sequence[Source]) -> list[str]:
    """Where the folder keeps each source: as they lay, below the deepest folder that holds all."""
    names = ["spec.rm" if source.name == "<string>" else source.name for source in sources]
    paths = [Path(os.path.abspath(name)).parts for name in names]  # noqa: PTH100
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    if not shared:  # They lie on several drives.
        paths = [(_slug(drive), *rest) for drive, *rest in paths]
    return ["/".join(["spec", *parts[shared:]]) for parts in paths]


def _curves_csv(results: Results) -> str:
    swept = swept_names(results)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*_CURVE_COLUMNS, *(f"swept_{n}" if n in _CURVE_COLUMNS else n for n in swept)])
    for run in results:
        whose = run.learn, run.algorithm, run.task, run.seed
        where = run.optimum, *(_cell(run.sweep.get(name)) for name in swept)
        writer.writerows((*whose, *point, *where) for point in run.curve)
    return text.getvalue()


def _checksum(source: Source) -> int:
    return zlib.crc32(source.text.encode(errors="replace"))


def _cell(value: object) -> object:
    """A spreadsheet would take some text for a formula."""
    risky = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
    return f"'{value}" if risky else value


def _slug(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:24].strip("_-") or "spec"


def _json(value: Json, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, allow_nan=False) + "\n"


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.unlink()


@contextlib.contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Yields where to write a file or folder, and then moves it into place in one step."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with _writing(path):
            yield draft
            draft.replace(path)
    except BaseException:
        _remove(draft)
        raise


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as failure:
        reason = "a file is in the way" if isinstance(failure, FileExistsError) else None
        raise error(f"cannot write {path}: {reason or failure.strerror or failure}") from None


@contextlib.contextmanager
def _reading(path: Path, help: str | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as failure:
        raise error(
            f"cannot read {failure.filename or path}: {failure.strerror}", help=help
        ) from None
    except (
        *(AttributeError, EOFError, LookupError, TypeError, ValueError),
        *(zipfile.BadZipFile, zlib.error),
    ) as failure:
        cause = f"{failure} is missing" if isinstance(failure, KeyError) else str(failure)
        raise error(f"{path} is damaged", notes=[cause], help=help) from None
