"""The bundled examples, and copying one out."""

import re
from pathlib import Path

from rmlang.diagnostics import did_you_mean, error
from rmlang.folders import bundled

DEFAULT_EXAMPLE = "office/deliver"


def examples() -> dict[str, Path]:
    """Each example's main file, by name. A script beside a spec of its name is its plugin."""
    root = bundled("examples")
    found = [*root.glob("[!_]*.py"), *root.rglob("*.rm")]
    named = {path.relative_to(root).with_suffix("").as_posix(): path for path in found}
    return dict(sorted(named.items()))


def copy_example(name: str = DEFAULT_EXAMPLE, folder: Path = Path()) -> dict[Path, bool]:
    """Copy an example and the files that it reads, or nothing if one of them is in the way.

    Returns each file, the main one first, and whether it was written: an equal one may be there.
    """
    mains = _chosen(name)
    contents = {
        folder / path.relative_to(main.parent): path.read_bytes()
        for main in mains
        for path in _with_companions(main)
    }
    try:
        new = {path: not (path.exists() or path.is_symlink()) for path in contents}
        for path, content in contents.items():
            if not (new[path] or (path.is_file() and path.read_bytes() == content)):
                raise error(
                    f"{path} is already here and differs from the example, so nothing was copied",
                    help="move it away, or run this in another folder",
                )
        for path in filter(new.get, contents):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(contents[path])
    except OSError as failure:
        raise error(f"cannot write {failure.filename or folder}: {failure.strerror}") from None
    return new


def _chosen(name: str) -> list[Path]:
    """`office/deliver`, `deliver` and `deliver.rm` are one example; `office` is all in there."""
    known = examples()
    wanted = re.sub(r"^examples/|\.rm$|\.py$|/$", "", name)
    chosen = [path for full, path in known.items() if wanted in (full, *full.split("/"))]
    if not chosen:
        raise error(
            f"there is no example `{name}`",
            notes=[f"the examples are {', '.join(known)}"],
            help=did_you_mean(wanted, [full.rpartition("/")[2] for full in known]),
        )
    return chosen


def _with_companions(main: Path) -> list[Path]:
    """Imports and maps are named in quotes. Compiling to find them could need Spot or a plugin."""
    found = [main]
    for path in found:
        quoted = re.findall(r'"([\w./-]+\.\w+)"', path.read_text(encoding="utf-8"))
        for other in [path.with_suffix(".py"), *(path.parent / name for name in quoted)]:
            if other.is_file() and other not in found:
                found.append(other)
    return found
