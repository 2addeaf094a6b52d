"""Modules that a user asks for, so that they register their Gymnasium environments."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path

from rmlang.diagnostics import error
from rmlang.gym.faults import fault


def load_plugins(names: Iterable[str]) -> None:
    """Import each once: a module name, also found in the current folder, or a `.py` file."""
    for name in names:
        try:
            if name.endswith(".py"):
                _load_file(Path(name))
            else:
                _load_module(name)
        except Exception as failure:
            raise fault(f"the plugin `{name}` failed to load", failure) from failure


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
