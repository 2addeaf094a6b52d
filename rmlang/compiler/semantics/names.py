"""The names that a program declares, and the scopes in which expressions see them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from rmlang.compiler.semantics.errors import Report, by_name, twice
from rmlang.compiler.semantics.imports import Program
from rmlang.compiler.semantics.terms import Term
from rmlang.diagnostics import RmlangError, did_you_mean, error
from rmlang.syntax.ast import tree
from rmlang.syntax.ast.expressions import Call, Expression, Index, Name, Text
from rmlang.syntax.ast.nodes import walk

MOVES = ("up", "right", "down", "left")
_BUILT_IN = frozendict({"grid": ("x", "y"), "gymnasium": ("observation", "reward")})
_SPELLINGS = frozendict({"True": "true", "False": "false", "yes": "true", "no": "false"})
_CATCH_ALLS = frozenset({"else", "otherwise", "default", "_"})
_NOT_NUMBERS = frozenset({"inf", "infinity", "nan"})


@dataclass(eq=False)
class Scope:
    """What an expression can read besides constants and definitions."""

    place: str
    """Where such an expression stands, for messages: "a machine"."""
    names: Mapping[str, Term] = field(default_factory=dict)
    before: Scope | None = None
    """The scope inside `old(…)`."""
    labels: Mapping[str, Expression] = field(default_factory=dict)
    """Labels that stand for their definitions."""
    at: Callable[[Text], Term] | None = None
    external: Callable[[Call | Index], Term] | None = None
    """Lowers `info(…)` and `observation[…]`."""
    reads_labels: bool = False
    lowered: dict[str, Term | RmlangError] = field(default_factory=dict)
    """The definitions that have been used here."""


class Names:
    def __init__(self, program: Program, report: Report) -> None:
        named = [one for one in program.declarations if isinstance(one, tree.Const | tree.Def)]
        self.values = by_name(named, "the name", report)

        labels = [label for block in program.all(tree.Labels) for label in block.labels]
        defined = by_name((label for label in labels if label.value), "label", report)
        self.labels = {label.name.text: defined.get(label.name.text, label) for label in labels}

        environments = list(program.all(tree.Environment))
        self.environment = environments[0] if environments else None
        for second in environments[1:]:
            hint = "a spec has one environment, counting the files that it imports"
            report.add(twice("the environment", second.kind.span, environments[0].kind.span, hint))

        kind = self.environment.kind.text if self.environment else ""
        self.variables = dict.fromkeys(_BUILT_IN.get(kind, ()), "a variable of the environment")
        self.symbols = dict.fromkeys(MOVES if kind == "grid" else (), "an action")
        """The values of enumerations, actions included, and what each is."""
        for declaration in program.declarations:
            self._collect(declaration)

    def _collect(self, declaration: tree.Declaration) -> None:
        items: tuple[object, ...] = ()
        role = "a variable of the environment"
        if isinstance(declaration, tree.Environment):
            items = declaration.items
        elif isinstance(declaration, tree.Machine | tree.Advice):
            items = getattr(declaration.body, "counters", ())
            role = f"a counter of `{declaration.name.text}`"
        for item in items:
            if isinstance(item, tree.Action):
                self.symbols.update((name.text, "an action") for name in item.names)
            elif isinstance(item, tree.Var):
                self.variables.setdefault(item.name.text, role)
                for name in item.domain if isinstance(item.domain, tuple) else ():
                    self.symbols.setdefault(name.text, f"a value of `{item.name.text}`")

    def role(self, name: str) -> str | None:
        if name in self.labels:
            return "a label"
        if name == "action":
            return "the action of a step"
        return self.variables.get(name) or self.symbols.get(name)

    def not_found(self, name: Name, scope: Scope, wants_truth: bool = False) -> RmlangError:
        text, span = name.text, name.span
        if text in self.symbols and text not in self.variables and text not in self.labels:
            hint = f"compare with it, as in `action == {text}`, in a `labels` block"
            is_action = self.symbols[text] == "an action" and wants_truth
            message = f"`{text}` is {self.symbols[text]}, and has no value of its own"
            return error(message, span, hint if is_action else None)
        if role := self.role(text):
            hint = "give the condition a name in a `labels` block, and use that label"
            message = f"`{text}` is {role}, which {scope.place} cannot read"
            return error(message, span, hint if scope.reads_labels else None)
        if span.source.text[max(span.start - 8, 0) : span.start].rstrip().endswith("//"):
            return error(f"unknown name `{text}`", span, "`//` divides; a comment starts with `#`")
        if text in _CATCH_ALLS and span.source.text[span.end : span.end + 8].lstrip()[:1] == ":":
            hint = "give each outcome its probability, as in `0.3: …; 0.7: …`"
            return error(f"`{text}` is not a probability", span, hint)
        if text in _CATCH_ALLS and scope.reads_labels and wants_truth:
            hint = "write `from -> to otherwise`, without `on`"
            return error(f"`{text}` is not a guard", span, hint)
        if text.lower() in _NOT_NUMBERS:
            return error(f"`{text}` is not a number", span, "numbers must be finite")
        if text in ("obs", "state") and "observation" in scope.names:
            return error(f"unknown name `{text}`", span, "write `observation`")
        if text in _SPELLINGS:
            return error(f"unknown name `{text}`", span, f"write `{_SPELLINGS[text]}`")
        if scope.reads_labels and wants_truth:
            return self.unknown_label(name, [*scope.names, *self.values])
        known = [*scope.names, *self.values, *scope.labels, *self.symbols, "true", "false"]
        return error(f"unknown name `{text}`", span, did_you_mean(text, known))

    def unknown_label(self, name: Name, known: list[str]) -> RmlangError:
        declaration = f"{name.text} = …" if self.environment else name.text
        hint = did_you_mean(name.text, known) or f"declare it: `labels {{ {declaration} }}`"
        return error(f"unknown label `{name.text}`", name.span, hint)

    def check_unused(self, definition: tree.Def) -> None:
        """Without a use, a definition has no scope. Its names must still exist somewhere."""
        nodes = list(walk(definition.value))
        functions = {id(node.function) for node in nodes if isinstance(node, Call)}
        for node in nodes:
            if isinstance(node, Name) and id(node) not in functions and not self.exists(node.text):
                hint = did_you_mean(node.text, [*self.values, *self.variables, *self.labels])
                raise error(f"unknown name `{node.text}`", node.span, hint)

    def exists(self, name: str) -> bool:
        return name in self.values or self.role(name) is not None
