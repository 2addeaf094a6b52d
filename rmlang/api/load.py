"""Specs from files and from strings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from rmlang.diagnostics import Source, error
from rmlang.experiment.variants import Variants, compiled
from rmlang.files.text import FORMULA_FILES, path_name, read_text
from rmlang.model.spec import Spec

type SpecOrPath = Spec | str | os.PathLike[str]
_OTHER_FILES = (
    (r"\d+ *(#.*)?\n[\[(]", "a task file", "convert"),
    (r'(?i)"?episode"?[,;\t]', "a traces file", "infer"),
)


def as_spec(spec: SpecOrPath, set: Mapping[str, object] | None = None) -> Spec:
    """Wherever the public API takes a spec, it takes the path of one too."""
    if isinstance(spec, Spec):
        return Variants.of(spec).with_set(by_name(set, "set")) if set else spec
    if not isinstance(spec, str | os.PathLike):
        raise error(
            f"expected a spec or the path of a .rm file, not {type(spec).__name__}",
            help="pass what rmlang.load returns, whole",
        )
    return load(spec, set)


def load(path: str | os.PathLike[str], set: Mapping[str, object] | None = None) -> Spec:
    """Compile a `.rm` file. `set` overrides constants, with values or with their text ("0.1")."""
    name = path_name(path)
    if "\n" in name:
        raise error("expected a path, not a spec's text", help="compile text with rmlang.loads")
    text = read_text(name)
    if Path(name).suffix.lower() in FORMULA_FILES:
        raise error(f"{name} is a formula, not a spec", help="`rmlang dfa` reads it")
    for pattern, kind, command in _OTHER_FILES:
        if re.match(pattern, text):
            raise error(f"{name} is {kind}, not a spec", help=f"`rmlang {command}` reads it")
    return loads(text, set, name)


def loads(text: str, set: Mapping[str, object] | None = None, name: str = "<string>") -> Spec:
    """Compile a spec's text. Imports and maps are found relative to the path `name`."""
    if not isinstance(text, str):
        hint = "rmlang.load reads a file"
        raise error(f"expected a spec's text, not {type(text).__name__}", help=hint)
    return compiled(Source(name, text), by_name(set, "set"))


def by_name[Value](values: Mapping[str, Value] | None, keyword: str) -> Mapping[str, Value]:
    if values and not (isinstance(values, Mapping) and all(isinstance(n, str) for n in values)):
        raise error(f"`{keyword}` must be a dict whose keys are names, not {values!r:.80}")
    return values or {}
