"""Modules that a user asks for, so that they register their algorithms and environments."""

import importlib
import importlib.util
import sys
import threading
import zlib
from collections.abc import Iterable
from pathlib import Path

from rmlang.diagnostics import error
from rmlang.faults import fault
lazy from rmlang.learning.algorithms.registry import ALGORITHMS
lazy from rmlang.machine_inference.plugged import METHODS

_imported: dict[str, dict[str, tuple[Path, int]]] = {}
"""For each plugin, its own top-level modules: their file or folder, and its checksum on import."""
_importing = threading.Lock()


def load_plugins(names: Iterable[str]) -> dict[str, int]:
    """Import each: a module name, also found in the current folder, or a `.py` file. One that was
    edited since is imported again. Returns a checksum for each module of their code."""
    checksums: dict[str, int] = {}
    for name in names:
        try:
            with _importing:
                checksums |= _load(name)
        except Exception as failure:
            raise fault(f"the plugin `{name}` failed to load", failure) from failure
    if checksums:
        for registry in ALGORITHMS, METHODS:
            registry.prefer(checksums)
    return checksums


def _load(name: str) -> dict[str, int]:
    module = Path(name).stem if name.endswith(".py") else name
    own = _imported.get(module, {})
    if any(_checksum(place) != checksum for place, checksum in own.values()):
        for stale in [one for one in sys.modules if one.partition(".")[0] in own]:
            del sys.modules[stale]
        del _imported[module]
    before = set(sys.modules)
    if name.endswith(".py"):
        _load_file(Path(name))
    else:
        _load_module(name)
    if module not in _imported:
        places = _own_code(module.partition(".")[0], set(sys.modules) - before)
        _imported[module] = {one: (place, _checksum(place)) for one, place in places.items()}
    return {one: checksum for one, (_, checksum) in _imported[module].items()}


def _own_code(plugin: str, imported: set[str]) -> dict[str, Path]:
    """The plugin's module or package and, unless it is installed, the neighbours it imported."""
    places = {}
    for name in sorted(one for one in {plugin, *imported} if "." not in one):
        if file := getattr(sys.modules.get(name), "__file__", None):
            places[name] = Path(file).parent if Path(file).stem == "__init__" else Path(file)
    if not (home := places.get(plugin)):
        return {}
    if home.parent.name in ("site-packages", "dist-packages"):
        return {plugin: home}
    return {name: place for name, place in places.items() if place.parent == home.parent}


def _checksum(place: Path) -> int:
    files = sorted(place.rglob("*.py")) if place.is_dir() else [place]
    code = b"".join(file.read_bytes() for file in files if file.is_file())
    return zlib.crc32(code.replace(b"\r\n", b"\n"))


def _load_module(name: str) -> None:
    _search_too(Path.cwd())
    is_name = all(part.isidentifier() for part in name.split("."))
    if not (is_name and importlib.util.find_spec(name)):
        raise error(
            f"there is no plugin `{name}`",
            help="give the name of a module that Python can import, or the path of a .py file",
        )
    importlib.import_module(name)


def _load_file(path: Path) -> None:
    if not path.is_file():
        raise error(f"there is no plugin file {path}")
    path = path.resolve()
    # Under its own name, it can be named in an entry point and import its neighbours.
    _search_too(path.parent)
    found = importlib.util.find_spec(path.stem) if "." not in path.stem else None
    if not (found and found.origin and Path(found.origin).resolve() == path):
        raise error(
            f"{path.name} cannot be imported under the name `{path.stem}`",
            notes=[f"that name belongs to {found.origin}"] if found else [],
            help="rename the file",
        )
    importlib.import_module(path.stem)


def _search_too(folder: Path) -> None:
    """Last, so that a stray `random.py` cannot stand in for a module that we import later."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
