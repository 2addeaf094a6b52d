"""The body of a `machine` or `dfa`, checked and lowered to rules."""

from typing import cast

from rmlang.compiler.automata.state_names import ANY, check_states, marked
from rmlang.compiler.automata.transitions import Edge, Payment, PaymentChoice, TransitionRules
from rmlang.compiler.semantics.errors import Report, each, twice
from rmlang.compiler.semantics.names import Scope
from rmlang.compiler.semantics.terms import TRUE, Fault, Holds, Term, labels_read
from rmlang.compiler.semantics.type_checking import DISTRIBUTIONS, Checker
from rmlang.compiler.semantics.variables import check_updates, declare, slots
from rmlang.diagnostics import Diagnostic, error
from rmlang.model.reward import Reward, Shape
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree


def constant_reward(reward: ex.Expression, checker: Checker) -> Reward:
    try:
        return _check_payment(reward, Scope("a formula's reward"), checker).pay(())
    except Fault as fault:
        raise error(fault.message, fault.span, fault.help) from None


def _check_payment(
    reward: ex.Expression, scope: Scope, checker: Checker
) -> Payment | PaymentChoice:
    """A distribution may stand in a branch of an `if`, or be the whole of a `def`."""
    if isinstance(reward, ex.Conditional):
        branches = (_check_payment(one, scope, checker) for one in (reward.then, reward.otherwise))
        return PaymentChoice(checker.check(reward.condition, scope, "truth"), *branches)
    named = checker.names.values.get(reward.text) if isinstance(reward, ex.Name) else None
    call = named.value if isinstance(named, tree.Def) else reward
    if not (isinstance(call, ex.Call) and call.function.text in DISTRIBUTIONS):
        return Payment("constant", (checker.check(reward, scope, "number"),), reward.span)
    name = call.function.text
    forms = DISTRIBUTIONS[name]
    if len(call.arguments) not in map(len, forms):
        counts = " or ".join(str(len(form)) for form in forms)
        written = " or ".join(f"`{name}({', '.join(form)})`" for form in forms)
        message = f"`{name}` takes {counts} numbers, not {len(call.arguments)}"
        raise error(message, call.span, f"write {written}")
    parts = each(lambda part: checker.check(part, scope, "number"), call.arguments)
    return Payment(cast(Shape, name), parts, call.span)


def check_automaton(
    name: ex.Name, body: tree.Automaton, checker: Checker, *, is_dfa: bool
) -> TransitionRules:
    report = Report()
    _check_markings(name, body, is_dfa, report)
    check_states(body, report)
    with report.attempt():
        labels = checker.names.labels
        counters = declare(body.counters, checker, dict.fromkeys(labels, "a label"))
        for counter, declaration in zip(counters, body.counters, strict=True):
            if counter.initial is None:
                raise error("a counter must start at one value", declaration.initial.span)
        names: dict[str, Term] = {label: Holds("truth", label) for label in labels}
        scope = Scope("a dfa" if is_dfa else "a machine", names | slots(counters))
        scope.reads_labels = True

        def lower(transition: tree.Transition) -> Edge:
            guard: Term = TRUE
            payment = None
            if transition.guard:
                with report.attempt():
                    guard = checker.check(transition.guard, scope, "truth")
            if transition.reward and is_dfa:
                raise error("a dfa pays no rewards", transition.reward.span)
            if transition.reward:
                with report.attempt():
                    payment = _check_payment(transition.reward, scope, checker)
            updates = check_updates(transition.updates, counters, scope, checker)
            return Edge(guard, transition.target.text, payment, updates, transition.span)

        edges = each(lower, body.transitions)
    report.finish()

    start = marked(body, "start")[0].text
    final = frozenset(state.text for state in marked(body, "final"))
    initial = tuple(counter.initial or 0 for counter in counters)
    read = {label for edge in edges for term in edge.terms() for label in labels_read(term)}
    mentioned = tuple(label for label in labels if label in read)
    tiers = _tiers(body, edges, start, final)
    return TransitionRules((start, initial), edges, tiers, final, counters, mentioned)


def _tiers(
    body: tree.Automaton, edges: tuple[Edge, ...], start: str, final: frozenset[str]
) -> dict[str, tuple[tuple[Edge, ...], ...]]:
    states = dict.fromkeys([start, *(edge.target for edge in edges)])
    guarded: dict[str, list[Edge]] = {state: [] for state in (*states, ANY)}
    fallback: dict[str, list[Edge]] = {state: [] for state in (*states, ANY)}
    for transition, edge in zip(body.transitions, edges, strict=True):
        for source in transition.sources:
            (guarded if transition.guard else fallback)[source.text].append(edge)
    return {
        state: ()
        if state in final
        else ((*guarded[state], *guarded[ANY]), tuple(fallback[state]), tuple(fallback[ANY]))
        for state in states
    }


def _check_markings(name: ex.Name, body: tree.Automaton, is_dfa: bool, report: Report) -> None:
    wrong, right, kind = ("final", "accept", "dfa") if is_dfa else ("accept", "final", "machine")
    for marking in body.markings:
        if marking.mark == wrong:
            message = f"a {kind} has no `{wrong}` states"
            report.add(Diagnostic(message, marking.span, f"write `{right}`"))
    starts = marked(body, "start")
    if not starts:
        sources = (one.text for transition in body.transitions for one in transition.sources)
        hint = f"add a line such as `start {next((s for s in sources if s != ANY), 'idle')}`"
        report.add(Diagnostic(f"`{name.text}` has no start state", name.span, hint))
    for second in starts[1:]:
        report.add(twice("the start state", second.span, starts[0].span))
    if is_dfa:
        return
    final = {state.text: state.span for state in marked(body, "final")}
    sources_used = [source for one in body.transitions for source in one.sources]
    for states, problem in ((starts, "start there"), (sources_used, "leave it")):
        for state in states:
            if state.text in final:
                message = f"`{state.text}` is final, so the machine cannot {problem}"
                related = ((final[state.text], "entering it ends the episode"),)
                report.add(Diagnostic(message, state.span, related=related))
