"""Machines and DFAs as blocks that paste back into a spec and mean the same."""

import re
from collections.abc import Iterable, Sequence

from rmlang.model.advice import Sign
from rmlang.model.alphabet import Trace, format_trace
from rmlang.model.dfa import Dfa
from rmlang.model.languages import Language
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import ZERO, Reward
from rmlang.model.transition_tables import reachable
from rmlang.views.automata.edges import Edge, dfa_edges, edges
from rmlang.views.automata.guards import Guard, write
from rmlang.views.layout import counted

_KEYWORDS = frozenset({"any", "at", "false", "if", "true"})
"""The words that would not be read as a name where these blocks put one."""

type _Line = tuple[str, str, str]
"""A transition's source, its target, and the rest."""


def machine_source(machine: RewardMachine, name: str | None = None) -> str:
    states = reachable(machine.next)
    names = dict(zip(states, _legal_names(machine.states[state] for state in states), strict=True))
    live = [state for state in sorted(states) if not machine.final[state]]
    final = [names[state] for state in sorted(states) if machine.final[state]]
    rows = edges(machine.alphabet, machine.next, live, machine.rewards)
    header = [f"start {names[0]}", *_listing("final", final)]
    (title,) = _legal_names([name or machine.name])
    return _block(f"machine {title}", header, _transitions(rows, names, machine.alphabet.labels))


def dfa_source(dfa: Dfa, name: str = "automaton", sign: Sign = "positive") -> str:
    """An advice, under comments that help to see whether it is the one that was meant."""
    names = {state: f"q{state}" for state in range(dfa.states)}
    accepting = [names[state] for state in names if dfa.accepting[state]]
    rows = dfa_edges(dfa, range(dfa.states))
    understood = dfa.rules.text if isinstance(dfa.rules, Language) else None
    comments = [
        *([f"Understood as: {understood}"] if understood else []),
        _example("accepted", dfa.shortest_accepted(), "accepts nothing"),
        _example("rejected", dfa.shortest_rejected(), "accepts everything"),
        f"{counted(dfa.states, 'state')}. On a step that matches no guard, the state stays.",
    ]
    title = f"advice {name}{'' if sign == 'positive' else f' for {sign}'} = dfa"
    header = ["start q0", *_listing("accept", accepting)]
    block = _block(title, header, _transitions(rows, names, dfa.labels))
    return "".join(f"# {comment}\n" for comment in comments) + block


def guard_source(guard: Guard, labels: Sequence[str]) -> str:
    return write(guard, lambda number: _label(labels[number]))


def reward_source(reward: Reward, digits: int | None = None) -> str:
    """Without `digits`, the numbers read back exactly."""

    def number(value: float) -> str:
        exact = repr(float(value) + 0.0).removesuffix(".0")
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}" if digits else exact)

    shape, parameters = reward
    if shape == "constant":
        return number(reward.mean)
    base = 0.0
    if shape == "bernoulli":
        chance, amount, base = parameters
        parameters = (chance,) if amount == 1 else (chance, amount)
    call = f"{shape}({', '.join(map(number, parameters))})"
    # The language has no such sum, but only a machine that causes have cut holds one.
    return f"{number(base)} + {call}" if base else call


def trace_text(trace: Trace) -> str:
    """As on the command line, with the number of steps, since those without labels are blank."""
    return f'"{format_trace(trace)}" ({counted(len(trace), "step")})'


def _example(verdict: str, trace: Trace | None, otherwise: str) -> str:
    return f"Shortest {verdict}: {trace_text(trace) if trace else f'none, it {otherwise}'}"


def _transitions(
    rows: Iterable[list[Edge]], names: dict[int, str], labels: Sequence[str]
) -> list[_Line]:
    tails: dict[str, list[tuple[str, str]]] = {}
    for row in rows:
        # `otherwise` would also take the steps of a self-loop that is left out.
        explicit = any(edge.idle for edge in row)
        tails[names[row[0].source]] = [
            (names[edge.target], _condition(edge, labels, explicit))
            for edge in row
            if not edge.idle
        ]
    first, *others = list(tails.values()) or [[]]
    common = [tail for tail in first if others and all(tail in other for other in others)]
    own = [(state, *tail) for state, row in tails.items() for tail in row if tail not in common]
    return own + [("any", *tail) for tail in common]


def _condition(edge: Edge, labels: Sequence[str], explicit: bool) -> str:
    otherwise = edge.otherwise and not explicit
    text = "otherwise" if otherwise else f"on {guard_source(edge.guard, labels)}"
    return text if edge.reward == ZERO else f"{text} reward {reward_source(edge.reward)}"


def _listing(keyword: str, names: Sequence[str]) -> list[str]:
    return [f"{keyword} {', '.join(names)}"] if names else []


def _block(title: str, header: list[str], lines: list[_Line]) -> str:
    left, right = (max((len(line[side]) for line in lines), default=0) for side in (0, 1))
    body = [f"  {source:<{left}} -> {target:<{right}} {rest}" for source, target, rest in lines]
    return "\n".join(
        [f"{title} {{", *(f"  {line}" for line in header), *[""][: len(body)], *body, "}"]
    )


def _label(name: str) -> str:
    return name if name.isidentifier() and name not in _KEYWORDS else f'"{name}"'


def _legal_names(names: Iterable[str]) -> list[str]:
    """`free[banked=1]` becomes `free_banked_1`. No two come out the same."""
    taken: dict[str, None] = {}
    for name in names:
        stem = name
        if not name.isidentifier():
            stem = "_".join(re.findall(r"\w+", re.sub(r"-(?=\d)", "minus", name)))
        if not stem.isidentifier():
            stem = "s" + "".join(char for char in stem if f"s{char}".isidentifier())
        legal, copy = f"{stem}_" if stem in _KEYWORDS else stem, 1
        while legal in taken:
            copy += 1
            legal = f"{stem}_{copy}"
        taken[legal] = None
    return list(taken)
