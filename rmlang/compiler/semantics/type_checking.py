"""Expressions to terms: names are resolved, kinds checked, and constants folded."""

from collections.abc import Callable
from typing import Any

from rmlang import limits
from rmlang.compiler.semantics.errors import each, unknown
from rmlang.compiler.semantics.kinds import common_kind, converted, literal
from rmlang.compiler.semantics.names import Names, Scope
from rmlang.compiler.semantics.terms import (
    Fault,
    Kind,
    Term,
    apply,
    choice,
    junction,
    show,
    snapped,
)
from rmlang.diagnostics import RmlangError, Span, error
from rmlang.model.spec import Constant
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree
lazy from rmlang.syntax.errors.messages import number_help

DISTRIBUTIONS: frozendict[str, tuple[tuple[str, ...], ...]] = frozendict(
    uniform=(("low", "high"),),
    triangular=(("low", "mode", "high"),),
    normal=(("mean", "deviation"),),
    bernoulli=(("p",), ("p", "amount")),
)
"""The lists of arguments that each one takes."""
_FUNCTIONS = ("min", "max", "abs", "old", "info", "file", *DISTRIBUTIONS)
_ONLY_IN = frozendict(
    {
        **dict.fromkeys(DISTRIBUTIONS, "as a whole reward"),
        "old": "in a label, and not inside another `old`",
        "info": "in a label of a Gymnasium environment, outside `old`",
        "file": "as a grid's `map`",
    }
)


class Checker:
    def __init__(self, names: Names, value_of: Callable[[tree.Const, Checker], Constant]) -> None:
        self.names = names
        self.used: set[str] = set()
        """The definitions that some expression has used."""
        self._value_of = value_of
        self._constants = Scope("a constant")
        self._expanding: list[str] = []
        self._depth = 0

    def constant(self, expression: ex.Expression, kind: Kind | None = None) -> Any:
        try:
            return self.check(expression, self._constants, kind).function(())
        except Fault as fault:
            raise error(fault.message, fault.span) from None

    def whole_number(self, expression: ex.Expression, what: str) -> int:
        value = snapped(self.constant(expression, "number"))
        if value % 1:
            raise error(f"{what} must be a whole number, not {show(value)}", expression.span)
        if abs(value) >= limits.WHOLE_NUMBER:
            raise error(f"{what} is beyond the limit of {limits.WHOLE_NUMBER:,}", expression.span)
        return int(value)

    def check(self, expression: ex.Expression, scope: Scope, kind: Kind | None = None) -> Term:
        span = expression.span
        self._depth += 1
        try:
            if self._depth > limits.NESTING_DEPTH:
                raise _too_deep(span)
            term = self._lower(expression, scope, kind)
        finally:
            self._depth -= 1
        return _bounded(converted(term, kind, span) if kind else term, span)

    def _lower(self, expression: ex.Expression, scope: Scope, kind: Kind | None) -> Term:
        span = expression.span
        match expression:
            case ex.Text(value=name) if scope.reads_labels and kind == "truth":
                if name not in self.names.labels:
                    raise self.names.unknown_label(ex.Name(name, span=span), [*self.names.labels])
                return scope.names[name]
            case ex.Scalar(value=value) | ex.Text(value=value):
                return literal(value)
            case ex.Name():
                return self._name(expression, scope, kind)
            case ex.At(tiles=tiles):
                if scope.at:
                    return scope.at(tiles)
                hint = "give it a name in a `labels` block, and use that label"
                message = "`at` can only be used in a grid and in its labels"
                raise error(message, span, hint if scope.reads_labels else None)
            case ex.Prefix(op="!", operand=operand):
                return apply("truth", "!", self.check(operand, scope, "truth"))
            case ex.Prefix(op=op, operand=operand):
                term = self.check(operand, scope, "number")
                return apply("number", "-", term) if op == "-" else term
            case ex.Logic(op=op, operands=operands):
                return junction(op, *self._all(operands, scope, "truth"))
            case ex.Arithmetic():
                return self._arithmetic(expression, scope)
            case ex.Comparison(op=op, left=left, right=right):
                return self._compare(op, left, self.check(left, scope), right, scope)
            case ex.Membership():
                return self._membership(expression, scope)
            case ex.Conditional():
                return self._conditional(expression, scope, kind)
            case ex.Call():
                return self._call(expression, scope, kind)
            case ex.Index(subject=subject):
                if scope.external and subject.text == "observation":
                    return scope.external(expression)
                call = 'write `info("key")`' if subject.text == "info" else None
                raise error(
                    "only the `observation` of a Gymnasium label can be indexed", span, call
                )
        raise error("expected one value, found a list", span, number_help(span.text))

    def _all(self, operands: tuple[ex.Expression, ...], scope: Scope, kind: Kind) -> list[Term]:
        return list(each(lambda operand: self.check(operand, scope, kind), operands))

    def _name(self, name: ex.Name, scope: Scope, kind: Kind | None) -> Term:
        """Where a name has two meanings, such as a variable and an action, the kind decides."""
        text = name.text
        local, declared = scope.names.get(text), self.names.values.get(text)
        if local and kind in (None, local.kind):
            return local
        if isinstance(kind, tuple) and text in kind:
            return literal(text)
        if isinstance(declared, tree.Const):
            return self._once(
                name, self._constants, lambda: literal(self._value_of(declared, self))
            )
        if local:
            return local
        if declared:
            self.used.add(text)
            return self._once(name, scope, lambda: self.check(declared.value, scope))
        if text in scope.labels:
            return self._once(name, scope, lambda: self.check(scope.labels[text], scope, "truth"))
        if text in self.names.symbols and kind not in ("truth", "number"):
            return literal(text)
        if isinstance(kind, tuple) and not self.names.exists(text):
            raise unknown("value", name, kind)
        raise self.names.not_found(name, scope, kind == "truth")

    def _once(self, name: ex.Name, scope: Scope, lower: Callable[[], Term]) -> Term:
        text = name.text
        if text in self._expanding:
            cycle = " uses ".join([*self._expanding[self._expanding.index(text) :], text])
            raise error(f"`{text}` is defined in terms of itself", name.span, notes=[cycle])
        if text not in scope.lowered:
            self._expanding.append(text)
            try:
                scope.lowered[text] = lower()
            except RmlangError as failure:
                scope.lowered[text] = failure
            self._expanding.pop()
        outcome = scope.lowered[text]
        if isinstance(outcome, RmlangError):
            raise RmlangError(*outcome.diagnostics)
        return outcome

    def _arithmetic(self, chain: ex.Arithmetic, scope: Scope) -> Term:
        result, *terms = self._all(chain.operands, scope, "number")
        if chain.ops[0] in "+-":
            signed = [
                term if op == "+" else apply("number", "-", term)
                for op, term in zip(chain.ops, terms, strict=True)
            ]
            return apply("number", "+", result, *signed, span=chain.span)
        for op, term, operand in zip(chain.ops, terms, chain.operands[1:], strict=True):
            span = Span(chain.span.source, chain.span.start, operand.span.end)
            result = _bounded(apply("number", op, result, term, span=span), span)
        return result

    def _beside(self, term: Term, other: ex.Expression, scope: Scope) -> Term:
        """Check `other`, reading a bare name as a value of the term's enumeration if it is one."""
        if isinstance(term.kind, tuple) and isinstance(other, ex.Name):
            return self._name(other, scope, term.kind)
        return self.check(other, scope)

    def _compare(
        self, op: str, left: ex.Expression, first: Term, right: ex.Expression, scope: Scope
    ) -> Term:
        second = self._beside(first, right, scope)
        kind = common_kind(first.kind, second.kind)
        if op not in ("==", "!=") and not isinstance(kind, tuple):
            kind = "number"
        operands = converted(first, kind, left.span), converted(second, kind, right.span)
        return apply("truth", op, *operands)

    def _membership(self, test: ex.Membership, scope: Scope) -> Term:
        subject = self.check(test.subject, scope)

        def compare(op: str, other: ex.Expression) -> Term:
            return self._compare(op, test.subject, subject, other, scope)

        def matches(member: ex.Expression | ex.Range) -> Term:
            if isinstance(member, ex.Range):
                return junction("&", compare(">=", member.low), compare("<=", member.high))
            return compare("==", member)

        return junction("|", *each(matches, test.members))

    def _conditional(self, parts: ex.Conditional, scope: Scope, kind: Kind | None) -> Term:
        condition = self.check(parts.condition, scope, "truth")
        if kind:
            return choice(condition, *self._all((parts.then, parts.otherwise), scope, kind))
        then = self.check(parts.then, scope)
        otherwise = self._beside(then, parts.otherwise, scope)
        kind = common_kind(then.kind, otherwise.kind)
        then = converted(then, kind, parts.then.span)
        return choice(condition, then, converted(otherwise, kind, parts.otherwise.span))

    def _call(self, call: ex.Call, scope: Scope, kind: Kind | None) -> Term:
        name, arguments = call.function.text, call.arguments
        if name in ("min", "max"):
            if len(arguments) < 2:
                raise error(f"`{name}` takes two or more numbers", call.span)
            return apply("number", name, *self._all(arguments, scope, "number"), span=call.span)
        if name == "abs":
            return apply("number", name, self.check(only_argument(call), scope, "number"))
        if name == "old" and scope.before:
            return self.check(only_argument(call), scope.before, kind if kind == "truth" else None)
        if name == "info" and scope.external:
            return scope.external(call)
        if name in _ONLY_IN:
            raise error(f"`{name}(…)` can only be used {_ONLY_IN[name]}", call.span)
        if name == "at":
            raise error("`at` takes no brackets", call.span, 'write it like `at "c"`')
        if name == "not":
            raise error("`not` is not an operator", call.function.span, "write `!`")
        if name in ("gauss", "gaussian"):
            hint = "write `normal(mean, deviation)`"
            raise error(f"there is no `{name}` distribution", call.function.span, hint)
        if self.names.exists(name):
            message = f"`{name}` is not a function"
            raise error(message, call.span, f"write `{name}` without brackets")
        raise unknown("function", call.function, _FUNCTIONS)


def only_argument(call: ex.Call) -> ex.Expression:
    if len(call.arguments) != 1:
        message = f"`{call.function.text}` takes one value, not {len(call.arguments)}"
        raise error(message, call.span)
    return call.arguments[0]


def _too_deep(span: Span) -> RmlangError:
    message = f"this is nested deeper than the limit of {limits.NESTING_DEPTH}"
    return error(message, span, notes=["each `def` or `const` that it passes through counts"])


def _bounded(term: Term, span: Span) -> Term:
    if term.depth > limits.NESTING_DEPTH:
        raise _too_deep(span)
    if term.size > limits.EXPRESSION_SIZE:
        message = f"this expression has more parts than the limit of {limits.EXPRESSION_SIZE:,}"
        raise error(message, span, notes=["each use of a `def` counts in full"])
    return term
