"""The compiler's one way in: the text of a spec to a `Spec`. It reads no file itself."""

import gc
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast, get_args

from rmlang.compiler.automata.blocks import check_automaton, constant_reward
from rmlang.compiler.automata.dead_transitions import dead_transitions, own_alphabet
from rmlang.compiler.automata.state_names import marked, mistyped_targets
from rmlang.compiler.automata.transitions import AcceptingRules, TransitionRules
from rmlang.compiler.constants import Constants
from rmlang.compiler.formulas.bounds import with_bounds
from rmlang.compiler.learns import LearnCompiler
from rmlang.compiler.semantics.errors import Report, by_name, each, in_reading_order, unknown
from rmlang.compiler.semantics.imports import Program, Reader
from rmlang.compiler.semantics.names import Names
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.compiler.worlds.environments import EnvironmentCompiler
from rmlang.compiler.worlds.tabulation import World, tabulate_world
from rmlang.diagnostics import Diagnostic, Source, Span, error, warning
from rmlang.model.advice import Advice, Cause, Sign
from rmlang.model.algorithm import Catalogue
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.dfa import Dfa
from rmlang.model.external import EnvironmentObject, GymDeclaration
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.reward import ZERO
from rmlang.model.settings import OWN_REWARDS
from rmlang.model.spec import Spec
from rmlang.syntax.ast import formulas, tree
from rmlang.syntax.ast.expressions import Name, Scalar
lazy from rmlang.compiler.formulas.lowering import compile_cause, formula_dfa, formula_machine
lazy from rmlang.compiler.formulas.recurrence import refuse_recurrence
lazy from rmlang.compiler.formulas.words import with_constants

type ModelOf = Callable[[GymDeclaration], Mdp | None]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The trees hold no cycles, and searching them for some takes longer the more they grow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def compile_spec(
    source: Source,
    read: Reader,
    overrides: Mapping[str, object],
    model_of: ModelOf,
    catalogue: Callable[[], Catalogue] | None,
    environment: EnvironmentObject | None = None,
    is_stored: bool = False,
) -> Spec:
    """`model_of` gives a Gymnasium environment's model, if it has one. Without a `catalogue`,
    `learn` blocks are passed over.

    A spec that `is_stored` has been run already, so what is only a likely mistake passes.
    """
    program, report = Program(source, read), Report()
    if environment:
        _declare_object(program)
    names = Names(program, report)

    def is_setting(name: str) -> bool:
        algorithms = catalogue().algorithms.values() if catalogue else ()
        return any(name in algorithm.settings for algorithm in algorithms)

    constants = Constants(program, names, overrides, is_setting)
    checker = Checker(names, constants.value_of)
    values = {}
    for name, const in constants.declared.items():
        with report.attempt():
            values[name] = checker.constant(const.name)

    parts = _Parts(program, checker, report, is_stored)
    with report.attempt():
        parts.add_environment(model_of, environment)
    for machine in by_name(program.all(tree.Machine), "machine", report).values():
        with report.attempt():
            parts.add_machine(machine)
    for advice in by_name(program.all(tree.Advice), "advice", report).values():
        with report.attempt():
            parts.add_advice(advice)
    for cause in (cause for block in program.all(tree.Causes) for cause in block.causes):
        with report.attempt():
            parts.add_cause(cause)
    learns = []
    if catalogue and (any(program.all(tree.Learn)) or any(program.all(tree.Defaults))):
        learns = LearnCompiler(program, checker, report, catalogue()).compile(parts.machines)
    for definition in program.all(tree.Def):
        if definition.name.text not in checker.used:
            with report.attempt():
                names.check_unused(definition)
    report.finish()

    return Spec(
        source=program.source,
        included=tuple(program.included.values()),
        overrides=constants.overrides,
        constants=values,
        mdp=parts.mdp,
        gymnasium=parts.gymnasium,
        environment_object=environment,
        labels={name: label.name.span for name, label in names.labels.items()},
        machines=parts.machines,
        advice=parts.advice,
        causes=tuple(parts.causes),
        learns=tuple(learns),
        warnings=tuple(in_reading_order(parts.warnings)),
    )


def _declare_object(program: Program) -> None:
    """An environment that is handed over brings the names that `environment gymnasium` does."""
    for declared in program.all(tree.Environment):
        raise error("this spec already has an environment", declared.kind.span)
    nowhere = Span(program.source, 0, 0)
    program.declarations.append(tree.Environment(Name("gymnasium", span=nowhere), (), span=nowhere))


@dataclass
class _Parts:
    """Where the environment has an error, automata are checked but not tabulated."""

    program: Program
    checker: Checker
    report: Report
    is_stored: bool
    can_tabulate: bool = False
    mdp: Mdp | None = None
    gymnasium: GymDeclaration | None = None
    machines: dict[str, RewardMachine] = field(default_factory=dict)
    advice: dict[str, Advice] = field(default_factory=dict)
    causes: list[Cause] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)

    @property
    def alphabet(self) -> Alphabet | None:
        return self.mdp.alphabet if self.mdp else None

    def add_environment(self, model_of: ModelOf, handed: EnvironmentObject | None) -> None:
        names = self.checker.names
        if names.environment is None:
            for label in names.labels.values():
                if label.value:
                    hint = "declare or import one, or list bare names: `labels { a, b }`"
                    raise error("a label's definition needs an environment", label.span, hint)
        else:
            compiler = EnvironmentCompiler(names.environment, self.program, self.checker)
            lowered = compiler.compile_object(handed) if handed else compiler.compile()
            self.warnings += compiler.warnings
            if isinstance(lowered, World):
                self.mdp = tabulate_world(lowered)
            else:
                self.gymnasium, self.mdp = lowered, model_of(lowered)
        self.can_tabulate = True
        if self.mdp:
            seen = EMPTY.union(*self.mdp.alphabet.letters)
            note = "no step that the environment can take yields it"
            self.warnings += [
                warning(f"the label `{name}` never holds", label.name.span, notes=[note])
                for name, label in names.labels.items()
                if name not in seen
            ]

    def add_machine(self, declaration: tree.Machine) -> None:
        name, span, body = declaration.name.text, declaration.name.span, declaration.body
        if name == OWN_REWARDS:
            note = "`task = environment` stands for a Gymnasium environment's own rewards"
            raise error(f"a machine cannot be named `{name}`", span, notes=[note])
        if not isinstance(body, tree.Automaton):
            self._add_formula_machine(declaration, body)
            return
        rules = check_automaton(declaration.name, body, self.checker, is_dfa=False)
        self.warnings += mistyped_targets(body)
        if self.can_tabulate:
            alphabet = self._alphabet_for(rules, "machine", declaration.name)
            self.machines[name] = RewardMachine.from_rules(name, rules, alphabet, span)
            if self.mdp:
                self.warnings += dead_transitions(self.machines[name], self.mdp)

    def _add_formula_machine(self, declaration: tree.Machine, formula: formulas.Formula) -> None:
        name, span = declaration.name.text, declaration.name.span
        reward = ZERO
        with self.report.attempt():
            reward = constant_reward(declaration.reward or Scalar(1, span=span), self.checker)
        formula = self._checked(formula)
        if not self.is_stored:
            refuse_recurrence(formula)
        if self.can_tabulate:
            machine = formula_machine(name, formula, reward, self.alphabet, span)
            self.machines[name] = machine
            if reward != ZERO and next(machine.run([EMPTY]))[1] == reward:
                message = f"`{name}` accepts one step without labels, so it can pay at once"
                hint = "say what must happen too, as in `G !plant & F office`"
                self.warnings.append(warning(message, span, hint))

    def add_advice(self, declaration: tree.Advice) -> None:
        name, span, body = declaration.name.text, declaration.name.span, declaration.body
        sign = declaration.sign or Name("positive", span=span)
        if sign.text not in get_args(Sign.__value__):
            self.report.add(*unknown("kind of reward", sign, get_args(Sign.__value__)).diagnostics)
        if isinstance(body, tree.Automaton):
            rules = check_automaton(declaration.name, body, self.checker, is_dfa=True)
            self.warnings += mistyped_targets(body)
            if not self.can_tabulate:
                return
            accepting = frozenset(state.text for state in marked(body, "accept"))
            alphabet = self._alphabet_for(rules, "advice", declaration.name)
            dfa = Dfa.from_rules(AcceptingRules(rules, accepting), alphabet, span)
        else:
            body = self._checked(body)
            if not self.can_tabulate:
                return
            dfa = formula_dfa(body, self.alphabet)
        self.advice[name] = Advice(name, dfa, cast(Sign, sign.text), span)

    def add_cause(self, cause: tree.Cause) -> None:
        premise, conclusion = each(self._checked, (cause.premise, cause.conclusion))
        if self.can_tabulate:
            self.causes.append(compile_cause(premise, conclusion, self.alphabet, cause.span))

    def _alphabet_for(self, rules: TransitionRules, kind: str, name: Name) -> Alphabet:
        return self.alphabet or own_alphabet(rules, f"{kind} `{name.text}`", name.span)

    def _checked[Tree: formulas.Formula](self, formula: Tree) -> Tree:
        formula = with_constants(formula, self.checker.names.exists)
        self._check_labels(formula)
        return with_bounds(formula, self.checker)

    def _check_labels(self, formula: formulas.Formula) -> None:
        names = self.checker.names

        def check(label: formulas.Label) -> None:
            name, span = label.name, label.span
            if name in names.labels:
                return
            if names.exists(name):
                role = names.role(name) or "a `const` or `def`"
                hint = "a formula reads labels only; declare one in a `labels` block"
                raise error(f"`{name}` is {role}, not a label", span, hint)
            operators = re.match("WX|[FGX]*", name)
            for cut in range(1, operators.end() + 1) if operators else ():
                if name[cut:] in names.labels and not isinstance(formula, formulas.Regex):
                    hint = f"did you mean `{name[:cut]} {name[cut:]}`?"
                    raise error(f"unknown label `{name}`", span, hint)
            raise names.unknown_label(Name(name, span=span), list(names.labels))

        each(check, formulas.labels_in(formula))
