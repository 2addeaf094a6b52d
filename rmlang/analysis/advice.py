"""What can be said against a spec's advice. Wrong advice is legal, so these are all warnings."""

from collections.abc import Iterator

import numpy as np

from rmlang.diagnostics import Diagnostic, RmlangError, warning
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Trace, format_trace
from rmlang.model.languages import one_at_a_time
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.spec import Spec
from rmlang.model.witness import shortest
from rmlang.planning.paths import shortest_path


def advice_warnings(spec: Spec) -> list[Diagnostic]:
    warnings: list[Diagnostic] = []
    for advice in spec.advice.values():
        warnings += _triviality(advice, spec.mdp)
        # What an environment without a model can produce is unknown.
        if spec.mdp or not spec.gymnasium:
            for machine in _tasks(spec, advice):
                warnings += _contradiction(advice, machine, spec.mdp)
    return warnings


def _triviality(advice: Advice, mdp: Mdp | None) -> Iterator[Diagnostic]:
    dfa = advice.dfa
    if not mdp and not dfa.has_every_set:
        return  # Letters that the table lacks may still come.
    notes = ["only the label sets that this environment can yield count"] if mdp else []
    if dfa.shortest_accepted() is None:
        hint = f"it claims that no reward is ever {advice.sign}"
        yield warning(f"advice `{advice.name}` accepts nothing", advice.span, hint, notes)
    elif dfa.shortest_rejected() is None:
        hint = "it rules nothing out, so it cannot help a learner"
        yield warning(f"advice `{advice.name}` accepts everything", advice.span, hint, notes)


def _tasks(spec: Spec, advice: Advice) -> list[RewardMachine]:
    users = [learn for learn in spec.learns if advice.name in learn.settings.advice]
    names = {task for learn in users for task in learn.tasks}
    return [machine for name, machine in spec.machines.items() if name in names or not users]


def _contradiction(advice: Advice, machine: RewardMachine, mdp: Mdp | None) -> Iterator[Diagnostic]:
    try:
        trace = _refutation(advice, machine, mdp)
    except RmlangError as failure:
        message = f"advice `{advice.name}` could not be checked against `{machine.name}`"
        yield warning(message, advice.span, notes=[one.message for one in failure.diagnostics])
        return
    if trace:
        steps = "1 step" if len(trace) == 1 else f"{len(trace):,} steps"
        notes = [
            f"its reward is {advice.sign} at the end of a trace that the advice rejects",
            f'the shortest such trace has {steps}: "{format_trace(trace)}"',
        ]
        if any(trace) and not all(trace):
            notes.append(f"its steps with labels are: {format_trace(filter(None, trace))}")
        yield warning(
            f"machine `{machine.name}` contradicts advice `{advice.name}`",
            advice.span,
            "wrong advice is legal: a learner drops it once an episode refutes it",
            notes,
        )


def _refutation(advice: Advice, machine: RewardMachine, mdp: Mdp | None) -> Trace | None:
    """A shortest episode whose last reward the advice rules out."""
    labels = dict.fromkeys([*machine.alphabet.labels, *advice.dfa.labels])
    alphabet = mdp.alphabet if mdp else one_at_a_time(tuple(labels))
    dfa = advice.dfa.over(alphabet)
    task, _, beliefs = Payoffs.of(machine.over(alphabet)).tracking(dfa.next, alphabet)
    refuting = advice.covers(task.reward) & ~dfa.accepting[dfa.next[beliefs]]
    if not refuting.any():
        return None
    if mdp:
        path = shortest_path(mdp, task, refuting)
        return path.trace if path else None
    steps = np.where(refuting, -1, task.next)
    found = shortest([0], lambda state: enumerate(steps[state].tolist()), lambda state: state < 0)
    return alphabet.trace(found) if found else None
