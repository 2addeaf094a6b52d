"""The parse tree to the typed tree: one method for each rule of the grammar."""

import math
from typing import Any

from lark import Token, Tree

from rmlang import limits
from rmlang.diagnostics import Source, Span, error
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import formulas as fo
from rmlang.syntax.ast import tree
from rmlang.syntax.ast.nodes import Node
lazy from rmlang.syntax.temporal import Bounds, PlainNext, Temporal, operators

_TRUTHS = frozendict({"true": True, "false": False})
_REPEATS = frozendict({"*": (0, None), "+": (1, None), "?": (0, 1)})


def build(parsed: Tree[Token], source: Source, plain_next: PlainNext) -> Any:
    return _Builder(source, Temporal(plain_next)).build(parsed, 0)


def number_value(text: str) -> int | float | None:
    """`1e6` is a whole number, and `1.0` is not. None if the number is not finite."""
    value = float(text)
    if value.is_integer() and abs(value) < limits.WHOLE_NUMBER and not text.endswith(".0"):
        return int(value)
    return value if math.isfinite(value) else None


class _Builder:
    """A rule's method takes the rule's span, and then its children, already built."""

    def __init__(self, source: Source, temporal: Temporal) -> None:
        self.source, self.temporal = source, temporal

    def build(self, node: Any, depth: int) -> Any:
        if not isinstance(node, Tree):
            return node
        meta = node.meta
        span = Span(self.source, *((0, 0) if meta.empty else (meta.start_pos, meta.end_pos)))
        depth += len(operators(str(node.children[0]))) if node.data == "temporal" else 1
        if depth > limits.NESTING_DEPTH:
            raise error(f"this is nested deeper than the limit of {limits.NESTING_DEPTH}", span)
        children = [self.build(child, depth) for child in node.children]
        return getattr(self, node.data)(span, *children)

    # Declarations

    def spec(self, span: Span, *declarations: tree.Declaration) -> tuple[tree.Declaration, ...]:
        return declarations

    def include(self, span: Span, path: ex.Text, *bindings: tree.Assignment) -> tree.Import:
        return tree.Import(path, bindings, span=span)

    def const(self, span: Span, name: ex.Name, value: ex.Expression) -> tree.Const:
        return tree.Const(name, value, span=span)

    def definition(self, span: Span, name: ex.Name, value: ex.Expression) -> tree.Def:
        return tree.Def(name, value, span=span)

    def labels(self, span: Span, *labels: tree.Label) -> tree.Labels:
        return tree.Labels(labels, span=span)

    def label(self, span: Span, name: ex.Name, value: ex.Expression | None) -> tree.Label:
        return tree.Label(name, value, span=span)

    def causes(self, span: Span, *causes: tree.Cause) -> tree.Causes:
        return tree.Causes(causes, span=span)

    def cause(self, span: Span, premise: fo.Ltl, conclusion: fo.Ltl) -> tree.Cause:
        return tree.Cause(premise, conclusion, span=span)

    def learn(
        self, span: Span, name: ex.Name | None, algorithm: ex.Name, *settings: tree.Setting
    ) -> tree.Learn:
        return tree.Learn(name or algorithm, algorithm, settings, span=span)

    def defaults(self, span: Span, *settings: tree.Setting) -> tree.Defaults:
        return tree.Defaults(settings, span=span)

    def setting(self, span: Span, name: ex.Name, *values: ex.Expression) -> tree.Setting:
        whole = Span(self.source, values[0].span.start, span.end)
        value = values[0] if len(values) == 1 else ex.Listing(values, span=whole)
        return tree.Setting(name, value, span=span)

    def assignment(self, span: Span, token: Token, value: ex.Expression) -> tree.Assignment:
        name = self.name(Span(self.source, span.start, span.start + len(token)), token)
        return tree.Assignment(name, value, span=span)

    # Environments

    def environment(self, span: Span, kind: ex.Name, *items: Any) -> tree.Environment:
        return tree.Environment(kind, items, span=span)

    def option(self, span: Span, setting: tree.Setting) -> tree.Option:
        return tree.Option(setting.name, setting.value, span=span)

    def variable(self, span: Span, name: ex.Name, domain: Any, initial: ex.Expression) -> tree.Var:
        return tree.Var(name, domain, initial, span=span)

    def range(self, span: Span, low: ex.Expression, high: ex.Expression) -> ex.Range:
        return ex.Range(low, high, span=span)

    def boolean(self, span: Span) -> str:
        return "bool"

    def action(self, span: Span, names: Any, guard: Any, *branches: tree.Branch) -> tree.Action:
        return tree.Action(names, guard, branches, span=span)

    def branch(self, span: Span, probability: ex.Expression | None, updates: Any) -> tree.Branch:
        return tree.Branch(probability, updates, span=span)

    def end(self, span: Span, condition: ex.Expression) -> tree.End:
        return tree.End(condition, span=span)

    def push(self, span: Span, tiles: ex.Text, direction: ex.Name) -> tree.Push:
        return tree.Push(tiles, direction, span=span)

    def block(self, span: Span, tiles: ex.Text, condition: ex.Expression) -> tree.Block:
        return tree.Block(tiles, condition, span=span)

    def names(self, span: Span, *items: Node) -> tuple[Node, ...]:
        return items

    enumeration = states = updates = names

    # Machines and advice

    def machine(self, span: Span, name: ex.Name, body: Any, reward: Any = None) -> tree.Machine:
        return tree.Machine(name, body, reward, span=span)

    formula_machine = machine

    def advice(self, span: Span, name: ex.Name, sign: ex.Name | None, body: Any) -> tree.Advice:
        return tree.Advice(name, sign, body, span=span)

    def automaton(self, span: Span, *items: Node) -> tree.Automaton:
        return tree.Automaton(
            tuple(item for item in items if isinstance(item, tree.Marking)),
            tuple(item for item in items if isinstance(item, tree.Var)),
            tuple(item for item in items if isinstance(item, tree.Transition)),
            span=span,
        )

    def marking(self, span: Span, mark: Token, states: tuple[ex.Name, ...]) -> tree.Marking:
        return tree.Marking(str(mark), states, span=span)

    def transition(
        self, span: Span, sources: Any, target: ex.Name, guard: Any, reward: Any, updates: Any
    ) -> tree.Transition:
        return tree.Transition(sources, target, guard, reward, updates or (), span=span)

    def transition_doing_first(self, span: Span, *parts: Any) -> tree.Transition:
        sources, target, guard, updates, reward = parts
        return self.transition(span, sources, target, guard, reward, updates)

    def otherwise(self, span: Span) -> None:
        return None

    # Expressions

    def conditional(self, span: Span, *parts: ex.Expression) -> ex.Conditional:
        return ex.Conditional(*parts, span=span)

    def disjunction(self, span: Span, *operands: ex.Expression) -> ex.Logic:
        return ex.Logic("|", operands, span=span)

    def conjunction(self, span: Span, *operands: ex.Expression) -> ex.Logic:
        return ex.Logic("&", operands, span=span)

    def inversion(self, span: Span, operand: ex.Expression) -> ex.Prefix:
        return ex.Prefix("!", operand, span=span)

    def comparison(self, span: Span, left: Any, op: Token, right: Any) -> ex.Comparison:
        return ex.Comparison(str(op), left, right, span=span)

    def membership(self, span: Span, subject: ex.Expression, *members: Any) -> ex.Membership:
        return ex.Membership(subject, members, span=span)

    def sum(self, span: Span, *parts: Any) -> ex.Arithmetic:
        return ex.Arithmetic(tuple(map(str, parts[1::2])), parts[::2], span=span)

    product = sum

    def signed(self, span: Span, op: Token, operand: ex.Expression) -> ex.Prefix:
        return ex.Prefix("-" if op == "-" else "+", operand, span=span)

    def number(self, span: Span, token: Token) -> ex.Scalar:
        value = number_value(token)
        if value is None:
            raise error("this number is too large", span, "numbers go up to about 1e308")
        return ex.Scalar(value, span=span)

    def word(self, span: Span, token: Token) -> ex.Scalar | ex.Name:
        return ex.Scalar(_TRUTHS[token], span=span) if token in _TRUTHS else self.name(span, token)

    def at(self, span: Span, tiles: ex.Text) -> ex.At:
        return ex.At(tiles, span=span)

    def call(self, span: Span, function: ex.Name, *arguments: ex.Expression) -> ex.Call:
        return ex.Call(function, arguments, span=span)

    def index(self, span: Span, subject: ex.Name, index: ex.Expression) -> ex.Index:
        return ex.Index(subject, index, span=span)

    def listing(self, span: Span, *items: ex.Expression) -> ex.Listing:
        return ex.Listing(items, span=span)

    def name(self, span: Span, token: Token) -> ex.Name:
        return ex.Name(str(token), span=span)

    numbered_name = name

    def quoted_name(self, span: Span, token: Token) -> ex.Name:
        if token == '""':
            raise error("a name cannot be empty", span)
        return ex.Name(token[1:-1], span=span)

    def text(self, span: Span, token: Token) -> ex.Text:
        quotes = 3 if token.type == "LONG_STRING" else 1
        return ex.Text(token[quotes:-quotes], span=span)

    # Formulas

    def proposition(self, span: Span, token: Token) -> fo.Label | fo.Truth:
        if token.type == "STRING":
            return fo.Label(self.quoted_name(span, token).text, span=span)
        if token in _TRUTHS:
            return fo.Truth(_TRUTHS[token], span=span)
        return fo.Label(str(token), span=span)

    def implies(self, span: Span) -> str:
        return "->"

    def ltl_binary(self, span: Span, left: fo.Ltl, op: str, right: fo.Ltl) -> fo.Binary:
        spelled: Any = "<->" if op == "↔" else str(op)
        return fo.Binary(spelled, left, right, span=span)

    def ltl_or(self, span: Span, *operands: fo.Ltl) -> fo.Junction:
        return fo.Junction("|", operands, span=span)

    def ltl_and(self, span: Span, *operands: fo.Ltl) -> fo.Junction:
        return fo.Junction("&", operands, span=span)

    def ltl_not(self, span: Span, operand: fo.Ltl) -> fo.Unary:
        return fo.Unary("!", operand, span=span)

    def strong(self, span: Span) -> str:
        return "!"

    def bounds(self, span: Span, *parts: Any) -> Bounds:
        return Bounds([part for part in parts if part not in (None, "!")], strong="!" in parts)

    def regex(self, span: Span, *options: fo.Regex) -> fo.Choice:
        return fo.Choice(options, span=span)

    def sequence(self, span: Span, *parts: fo.Regex) -> fo.Sequence:
        return fo.Sequence(parts, span=span)

    def repeat(self, span: Span, operand: fo.Regex, op: Token) -> fo.Repeat:
        low, high = _REPEATS[op]
        most = None if high is None else ex.Scalar(high, span=span)
        return fo.Repeat(operand, ex.Scalar(low, span=span), most, span=span)

    def repeat_exactly(self, span: Span, operand: fo.Regex, count: ex.Expression) -> fo.Repeat:
        return fo.Repeat(operand, count, count, span=span)

    def repeat_between(self, span: Span, operand: fo.Regex, low: Any, high: Any) -> fo.Repeat:
        return fo.Repeat(operand, low, high, span=span)

    def step(self, span: Span, guard: fo.Ltl) -> fo.Step:
        return fo.Step(guard, span=span)

    def any_step(self, span: Span) -> fo.Step:
        return fo.Step(fo.Truth(True, span=span), span=span)
