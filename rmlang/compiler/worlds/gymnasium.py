"""`environment gymnasium`: its declaration, and labels that read a step as it happens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rmlang.compiler.semantics.errors import Report, by_name
from rmlang.compiler.semantics.kinds import describe
from rmlang.compiler.semantics.names import Scope
from rmlang.compiler.semantics.terms import Fault, Function, Slot, Term
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.diagnostics import Span, did_you_mean, error
from rmlang.model.alphabet import Letter
from rmlang.model.external import EnvironmentObject, GymDeclaration
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree

_BEFORE, _ACTION, _AFTER, _REWARD, _INFO = range(5)
_PLAIN: frozendict[object, tuple[type, ...]] = frozendict(
    {
        "number": (int, float, bool),
        "truth": (bool,),
        "string": (str,),
        "unknown": (int, float, bool, str, tuple),
    }
)


class _Read(Term):
    """An observation, a part of one, or an entry of `info`. Its kind is checked as it is read."""

    slot: int
    text: str
    span: Span | None
    key: int | str | None = None
    default: object = None

    def _function(self) -> Function:
        slot, key, plain = self.slot, self.key, _PLAIN[self.kind]

        def read(frame: Sequence[Any]) -> Any:
            try:
                value = frame[slot] if key is None else frame[slot][key]
            except LookupError, TypeError:
                value = self._missing(frame[slot])
            return value if type(value) in plain else self._converted(value)

        return read

    def _missing(self, whole: Any) -> object:
        if self.default is not None:
            return self.default
        if self.slot != _INFO:
            raise Fault(f"the observation {whole} has no part {self.key}", self.span)
        hint = f'where only some steps have it, give a default: `info("{self.key}", false)`'
        near = did_you_mean(str(self.key), map(str, whole))
        raise Fault(f"this step's info has no `{self.key}`", self.span, help=near or hint)

    def _converted(self, value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        value = tuple(value) if isinstance(value, list) else value
        if self.kind == "truth" and isinstance(value, int | float):
            return bool(value)
        if self.kind == "unknown" or isinstance(value, _PLAIN[self.kind]):
            return value
        hint = "read one part of it, as in `observation[0]`" if self.text == "observation" else None
        message = f"`{self.text}` is {value!r:.60}, not {describe(self.kind)}"
        raise Fault(message, self.span, help=hint)


@dataclass(frozen=True, eq=False)
class StepLabeller:
    labels: tuple[tuple[str, Term, Span], ...]

    def __call__(
        self, before: Any, action: int, after: Any, reward: float, info: Mapping[str, Any], /
    ) -> Letter:
        frame = (before, int(action), after, float(reward), info)
        holding = []
        for name, term, span in self.labels:
            try:
                if term.function(frame):
                    holding.append(name)
            except Fault as fault:
                note = f"on the step from {before} to {after}, with the action {action}"
                raise error(fault.message, fault.span or span, fault.help, [note]) from None
        return frozenset(holding)


def gymnasium_scope(checker: Checker) -> Scope:
    def scope(place: str, slot: int, others: dict[str, Term], before: Scope | None) -> Scope:
        names = {"observation": _Read("unknown", slot, "observation", None), **others}
        return Scope(place, names, before, external=partial(_read, checker, slot))

    step: dict[str, Term] = {"action": Slot("number", _ACTION), "reward": Slot("number", _REWARD)}
    return scope("a label", _AFTER, step, scope("`old(…)`", _BEFORE, {}, None))


def _read(checker: Checker, slot: int, node: ex.Call | ex.Index) -> Term:
    text, span = node.span.text, node.span
    if isinstance(node, ex.Index):
        return _Read("unknown", slot, text, span, checker.whole_number(node.index, "an index"))
    if slot == _BEFORE:
        raise error("`info(…)` has no value before the step", span)
    if len(node.arguments) not in (1, 2):
        raise error("`info` takes a key and, optionally, a default", span, 'write `info("key")`')
    key, *default = node.arguments
    fallback = checker.constant(default[0]) if default else None
    return _Read("unknown", _INFO, text, span, checker.constant(key, "string"), fallback)


def declare_gymnasium(
    environment: tree.Environment,
    settings: Mapping[str, ex.Expression],
    labels: Mapping[str, Term],
    discount: float,
    horizon: int | None,
    checker: Checker,
) -> GymDeclaration:
    if "id" not in settings:
        hint = 'name a registered environment, as in `id = "FrozenLake-v1"`'
        raise error("this environment has no `id`", environment.kind.span, hint)
    identifier, span = checker.constant(settings["id"], "string"), settings["id"].span
    if ":" in identifier:
        hint = "register the environment from Python, or with `--plugin MODULE`"
        raise error("a spec cannot name a module to import", span, hint)

    def value_of(given: ex.Expression) -> object:
        if isinstance(given, ex.Listing):
            return [value_of(item) for item in given.items]
        is_none = ex.is_word(given, "none") and "none" not in checker.names.values
        return None if is_none else checker.constant(given)

    report = Report()
    given = (item for item in environment.items if isinstance(item, tree.Option))
    options = {name: value_of(one.value) for name, one in by_name(given, "option", report).items()}
    report.finish()
    return _declared(identifier, options, labels, discount, horizon, checker, span)


def declare_object(
    handed: EnvironmentObject, labels: Mapping[str, Term], discount: float, checker: Checker
) -> GymDeclaration:
    """`labels` is empty where a labelling function stands in for their definitions."""
    return _declared(handed.id, {}, labels, discount, handed.horizon, checker, None)


def _declared(
    identifier: str,
    options: Mapping[str, object],
    labels: Mapping[str, Term],
    discount: float,
    horizon: int | None,
    checker: Checker,
    span: Span | None,
) -> GymDeclaration:
    declared = checker.names.labels
    labeller = StepLabeller(tuple((n, term, declared[n].span) for n, term in labels.items()))
    uses_info = any(map(_uses_info, labels.values()))
    return GymDeclaration(
        identifier, options, tuple(declared), labeller, uses_info, discount, horizon, span
    )


def _uses_info(term: Term) -> bool:
    return (isinstance(term, _Read) and term.slot == _INFO) or any(map(_uses_info, term.operands))
