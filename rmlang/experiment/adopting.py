"""Bringing in what was made for other tools: a Gymnasium environment object, or a task file."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from rmlang.compiler.semantics.imports import Program
from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span, error
from rmlang.experiment.loading import load_stored, path_name, read_text
from rmlang.files.task_files import Converted, converted
from rmlang.model.external import FROM_PYTHON
from rmlang.model.spec import Spec
from rmlang.syntax.ast import tree
lazy from rmlang.gym.labelling import Env, Labelling
lazy from rmlang.gym.making import register

_ADDED_ID = re.compile(rf'(?<=\n\nenvironment gymnasium {{ id = "{FROM_PYTHON})\w+')


def convert(path: str | os.PathLike[str], dialect: str | None = None) -> str:
    """A task file as a `machine` block. Comments in it name any reward that is never paid.

    `dialect` is the code base that the file was written for. It is needed where the file does not
    tell, and the dialects would differ.
    """
    return read_task(path, dialect).source


def read_task(path: str | os.PathLike[str], dialect: str | None) -> Converted:
    name = path_name(path)
    return converted(Source(name, read_text(name)), dialect)


def from_gymnasium(
    env: Env | Callable[[], Env],
    label: Labelling | None,
    spec: str | os.PathLike[str],
    *,
    discount: float | None = None,
    horizon: int | None = None,
    set: Mapping[str, object] | None = None,
) -> Spec:
    """Compile `spec` (a `.rm` file's path, or the text of one) with `env` as its environment.

    `env` is an environment, which is copied and never stepped, or a function that makes one.
    `label` gives a step's labels, which the spec lists by name; or it is None, and the spec
    defines them as it would for `environment gymnasium`.
    """
    if not isinstance(spec, str | os.PathLike):
        raise error(f"expected a spec's text or path, not {type(spec).__name__}")
    text = os.fspath(spec)
    is_path = not isinstance(spec, str) or ("\n" not in text and text.endswith(".rm"))
    source = Source(text, read_text(text)) if is_path else Source("<string>", text)
    program = Program(source, read_text)
    for declared in program.all(tree.Environment):
        raise error("this spec already has an environment", declared.kind.span)
    labels = [one for block in program.all(tree.Labels) for one in block.labels] if label else []
    for defined in (one for one in labels if one.value):
        raise error("with a labelling function, a label is only a name", defined.span)

    # The spec is completed as text, so that it compiles again for a sweep or from a run folder.
    settings = {"id": f'"{register(env, label)}"', "discount": discount, "horizon": horizon}
    body = "; ".join(f"{name} = {value}" for name, value in settings.items() if value is not None)
    written = {one.name: one for one in (program.source, *program.included.values())}
    main, *included = (_defined(one, labels) for one in written.values())
    main = Source(main.name, f"{main.text.rstrip()}\n\nenvironment gymnasium {{ {body} }}\n")

    def as_written(diagnostic: Diagnostic) -> Diagnostic:
        places = [(_in(written, labels, span), caption) for span, caption in diagnostic.related]
        return replace(
            diagnostic,
            span=diagnostic.span and _in(written, labels, diagnostic.span),
            related=tuple((span, caption) for span, caption in places if span),
        )

    try:
        compiled = load_stored(main, included, set, is_new=True)
    except RmlangError as failure:
        raise RmlangError(*map(as_written, failure.diagnostics)) from failure.__cause__
    return replace(
        compiled,
        labels={name: _in(written, labels, span) or span for name, span in compiled.labels.items()},
        warnings=tuple(map(as_written, compiled.warnings)),
    )


def is_adopted(source: Source) -> bool:
    """Whether `from_gymnasium` made this text, so that only Python has its environment."""
    return bool(_ADDED_ID.search(source.text))


def lasting_text(source: Source) -> str:
    """Without the id that `from_gymnasium` gave, which is another on every call."""
    return _ADDED_ID.sub("", source.text)


def _defined(source: Source, labels: list[tree.Label]) -> Source:
    """Each bare label gets a definition, for which the labelling function then stands in."""
    text = source.text
    for end, definition in reversed(_definitions(source, labels)):
        text = text[:end] + definition + text[end:]
    return Source(source.name, text)


def _definitions(source: Source, labels: list[tree.Label]) -> list[tuple[int, str]]:
    own = [label for label in labels if label.span.source.name == source.name]
    return sorted((label.span.end, f' = info("{label.name.text}")') for label in own)


def _in(written: Mapping[str, Source], labels: list[tree.Label], span: Span) -> Span | None:
    """The same place in the text that the user wrote, if it is there."""
    if not (source := written.get(span.source.name)):
        return span
    start, end = span.start, span.end
    for at, definition in _definitions(source, labels):
        start, end = (max(min(one, at), one - len(definition)) for one in (start, end))
    return Span(source, start, end) if start <= len(source.text.rstrip()) else None
