"""Specs from files, from strings, and from the texts that an earlier spec holds."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from rmlang import limits
from rmlang.compiler.specs import compile_spec
from rmlang.diagnostics import Source, Span, did_you_mean, error
from rmlang.model.external import GymDeclaration
from rmlang.model.mdp import Mdp
from rmlang.model.spec import Spec
lazy from rmlang.gym.published_models import model_of

type SpecOrPath = Spec | str | os.PathLike[str]
FORMULA_FILES = (".ltl", ".ltlf")
_OTHER_FILES = (
    (r"\d+ *(#.*)?\n[\[(]", "a task file", "convert"),
    (r'(?i)"?episode"?[,;\t]', "a traces file", "infer"),
)


def as_spec(spec: SpecOrPath, set: Mapping[str, object] | None = None) -> Spec:
    """Wherever the public API takes a spec, it takes the path of one too."""
    if isinstance(spec, Spec):
        return reload(spec, set) if set else spec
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
    return compile_spec(Source(name, text), read_text, by_name(set, "set"), _model_of)


def reload(spec: Spec, set: Mapping[str, object] | None = None) -> Spec:
    """Compile a spec again, with `set` on top of its overrides. No file is read."""
    return load_stored(spec.source, spec.included, {**spec.overrides, **by_name(set, "set")})


def load_stored(
    source: Source,
    included: Iterable[Source],
    set: Mapping[str, object] | None = None,
    is_new: bool = False,
) -> Spec:
    """Compile from a spec's `source` and `included`. No file is read."""
    texts = {one.name: one.text for one in included}

    def read(path: str, span: Span) -> str:
        if path not in texts:
            note = "only the files that were read when the spec was first loaded are at hand"
            raise error(f"cannot read {path}", span, notes=[note])
        return texts[path]

    return compile_spec(source, read, by_name(set, "set"), _model_of, is_stored=not is_new)


def by_name[Value](values: Mapping[str, Value] | None, keyword: str) -> Mapping[str, Value]:
    if values and not (isinstance(values, Mapping) and all(isinstance(n, str) for n in values)):
        raise error(f"`{keyword}` must be a dict whose keys are names, not {values!r:.80}")
    return values or {}


def path_name(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise error(f"expected a path, not {type(path).__name__}")
    return os.fspath(path)


def read_text(path: str, span: Span | None = None) -> str:
    """A user's text file. `span` is the place that asks for it."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(limits.FILE_BYTES + 1)
    except UnicodeError:
        raise error(f"{path} is not UTF-8 text", span, "save it with the encoding UTF-8") from None
    except FileNotFoundError:
        raise error(f"cannot read {path}: no such file", span, _similar_file(Path(path))) from None
    except (OSError, ValueError) as failure:
        cause = getattr(failure, "strerror", None) or str(failure)
        raise error(f"cannot read {path}: {cause.lower()}", span) from None
    if "\0" in text:
        raise error(f"{path} is not UTF-8 text", span, "save it with the encoding UTF-8")
    if len(text) > limits.FILE_BYTES:
        raise error(f"{path} is larger than the limit of {limits.FILE_BYTES:,} bytes", span)
    return text


def _similar_file(path: Path) -> str | None:
    return did_you_mean(path.name, (other.name for other in path.parent.glob("*")))


def _model_of(declaration: GymDeclaration) -> Mdp | None:
    return model_of(declaration)
