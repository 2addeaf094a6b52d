"""Compiling a spec, and the same spec with other values for its constants."""

from collections.abc import Mapping, Sequence

from rmlang.compiler.semantics.imports import Reader
from rmlang.compiler.specs import compile_spec
from rmlang.diagnostics import RmlangError, Source, Span, error
from rmlang.files.text import read_text
from rmlang.model.external import EnvironmentObject
from rmlang.model.results import Run
from rmlang.model.spec import Constant, Spec
lazy from rmlang.gym.published_models import model_of
lazy from rmlang.learning.algorithms.catalogue import catalogue


def compiled(
    source: Source,
    set: Mapping[str, object],
    environment: EnvironmentObject | None = None,
    read: Reader = read_text,
    is_stored: bool = False,
    with_learns: bool = True,
) -> Spec:
    """The compiler, given what lies above it. That is imported only where a spec needs it."""
    return compile_spec(
        source,
        read,
        set,
        lambda declaration: model_of(declaration),
        (lambda: catalogue()) if with_learns else None,
        environment,
        is_stored,
    )


class Variants:
    """Each is compiled once, when it is needed, from the texts that were first read."""

    def __init__(
        self,
        sources: Sequence[Source],
        set: Mapping[str, object],
        environment: EnvironmentObject | None = None,
        with_learns: bool = True,
    ) -> None:
        """Without learn blocks, a spec can be drawn where its algorithms are not registered."""
        self.sources, self.environment = list(sources), environment
        self._set, self._with_learns = set, with_learns
        self._specs: dict[tuple[tuple[str, Constant], ...], Spec] = {}
        self._reads_files = False

    @classmethod
    def of(cls, spec: Spec) -> Variants:
        """For a new experiment, in which a swept constant may name a map not yet read."""
        variants = cls([spec.source, *spec.included], spec.overrides, spec.environment_object)
        variants._specs[()], variants._reads_files = spec, True
        return variants

    @property
    def base(self) -> Spec:
        if () not in self._specs:
            self._specs[()] = self.with_set({})
        return self._specs[()]

    def at(self, point: Mapping[str, Constant]) -> Spec:
        """Names in `point` that are not constants are passed over."""
        constants = self.base.constants
        changes = {name: value for name, value in point.items() if name in constants}
        key = () if changes.items() <= constants.items() else tuple(changes.items())
        if key not in self._specs:
            self._specs[key] = self.with_set(changes)
        return self._specs[key]

    def with_set(self, set: Mapping[str, object]) -> Spec:
        values = {**self._set, **set}
        return compiled(
            self.sources[0], values, self.environment, self._read, True, self._with_learns
        )

    def __call__(self, run: Run) -> Spec | None:
        """For pictures, which results can do without: the environment may need a plugin."""
        try:
            return self.at(run.sweep)
        except RmlangError:
            return None

    def _read(self, path: str, span: Span) -> str:
        for source in self.sources[1:]:
            if source.name == path:
                return source.text
        if not self._reads_files:
            note = "only the files that were read when the spec was first loaded are at hand"
            raise error(f"cannot read {path}", span, notes=[note])
        self.sources.append(Source(path, read_text(path, span)))
        return self.sources[-1].text
