"""Bringing in what was made for other tools: a Gymnasium environment object, or a task file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rmlang.compiler.program import Program
from rmlang.diagnostics import Source, error
from rmlang.experiment.loading import load_stored, read_text
from rmlang.files.task_files import task_source
from rmlang.model.spec import Spec
from rmlang.syntax import tree

if TYPE_CHECKING:
    from rmlang.gym.labelling import Env, Labelling


def convert(path: str | os.PathLike[str]) -> str:
    """A task file of the `reward_machines` code base, as a `machine` block."""
    name = os.fspath(path)
    return task_source(Source(name, read_text(name)))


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
    from rmlang.gym.making import register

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
    main, *included = (
        _defined(one, labels) for one in (program.source, *program.included.values())
    )
    main = Source(main.name, f"{main.text.rstrip()}\n\nenvironment gymnasium {{ {body} }}\n")
    return load_stored(main, included, set)


def _defined(source: Source, labels: list[tree.Label]) -> Source:
    """Each bare label gets a definition, for which the labelling function then stands in."""
    text = source.text
    own = [label for label in labels if label.span.source.name == source.name]
    for label in sorted(own, key=lambda label: -label.span.end):
        end = label.span.end
        text = f'{text[:end]} = info("{label.name.text}"){text[end:]}'
    return Source(source.name, text)
