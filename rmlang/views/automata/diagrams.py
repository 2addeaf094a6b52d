"""Machines, DFAs and small worlds as graphs: in DOT, and laid out as SVG."""

import os
import re
import textwrap
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

lazy import pygraphviz

from rmlang.model.dfa import Dfa
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.reward import ZERO
from rmlang.model.transition_tables import breadth_first, reachable
from rmlang.views.automata.edges import Edge, dfa_edges, edges
from rmlang.views.automata.guards import length
from rmlang.views.automata.source import guard_source, reward_source
from rmlang.views.layout import counted
from rmlang.views.svg import BAD, FONT, GOOD, INK, MUTED, picture, printable

DRAWN_STATES, DRAWN_EDGES = 40, 120
"""Past these a picture is slow to lay out and too dense to read, so only its beginning is drawn."""

_ONE_AT_A_TIME = threading.Lock()
_ACCEPTING = 'peripheries=2, fillcolor="#dcfce7"'
_FAINT = f'color="#9ca3af", fontcolor="{MUTED}"'


def dfa_dot(dfa: Dfa) -> str:
    """The whole automaton, with every guard in full."""
    arrows = [
        _arrow(edge.source, edge.target, [guard_source(edge.guard, dfa.labels)])
        for row in dfa_edges(dfa, range(dfa.states))
        for edge in row
    ]
    return _graph([*(_dfa_node(dfa, state) for state in range(dfa.states)), *arrows])


def dfa_svg(dfa: Dfa) -> str:
    states = breadth_first(dfa.successors)
    shown = _beginning(dfa.successors, states)
    rows = dfa_edges(dfa, shown)
    faint = {state for state in shown if not dfa.live[state]}
    arrows = _arrows(rows, dfa.labels, shown, faint)
    return _laid_out(
        [*(_dfa_node(dfa, state) for state in shown), *arrows], len(states) - len(shown)
    )


def machine_svg(machine: RewardMachine) -> str:
    """Self-loops that pay nothing are left out."""
    states = reachable(machine.next)
    shown = _beginning(lambda state: machine.next[state].tolist(), states)
    live = [state for state in shown if not machine.final[state]]
    rewarded = set(machine.next[machine.means > 0].tolist())
    rows = [
        [edge._replace(otherwise=False) for edge in row if not edge.idle]
        if any(edge.idle for edge in row)
        else row
        for row in edges(machine.alphabet, machine.next, live, machine.rewards)
    ]
    ends = {state for state in shown if machine.final[state]}
    looks = {
        end: _ACCEPTING if end in rewarded else 'peripheries=2, fillcolor="#f3f4f6"' for end in ends
    }
    nodes = [_node(state, [machine.states[state]], looks.get(state, "")) for state in shown]
    arrows = _arrows(rows, machine.alphabet.labels, shown, ends - rewarded)
    return _laid_out([*nodes, *arrows], len(states) - len(shown))


def mdp_svg(mdp: Mdp) -> str:
    """Every state and outcome of a small world, but for the actions that do nothing."""
    captions = defaultdict(list)
    for state in range(mdp.states):
        for action, outcome in mdp.moves(state):
            target, chance = int(mdp.successor[outcome]), mdp.probability[outcome]
            labels = mdp.alphabet.letters[mdp.letter[outcome]].intersection(mdp.alphabet.labels)
            if target != state or labels or chance < 1:
                odds = f" {chance:.3g}" if chance < 1 else ""
                seen = f" {{{', '.join(sorted(labels))}}}" if labels else ""
                captions[state, target].append(f"{mdp.actions[action]}{odds}{seen}")
    ends = set(mdp.successor[mdp.ends].tolist())
    nodes = [
        _node(state, mdp.describe(state).split(", "), "peripheries=2" if state in ends else "")
        for state in range(mdp.states)
    ]
    arrows = [_arrow(*pair, lines) for pair, lines in captions.items()]
    return _laid_out(["rankdir=TB", *nodes, *arrows], starts=mdp.starts.tolist())


def _beginning(successors: Callable[[int], Iterable[int]], states: list[int]) -> list[int]:
    """As many of the first states as make a picture."""
    shown: set[int] = set()
    for count, state in enumerate(states[:DRAWN_STATES]):
        shown.add(state)
        if sum(len(shown.intersection(successors(one))) for one in shown) > DRAWN_EDGES:
            return states[:count]
    return states[:DRAWN_STATES]


def _arrows(
    rows: Iterable[list[Edge]], labels: Sequence[str], shown: list[int], faint: set[int]
) -> list[str]:
    arrows = []
    for row in rows:
        drawn = [edge for edge in row if edge.target in shown]
        for edge in drawn:
            vague = edge.otherwise and length(edge.guard) > 2
            guard = "otherwise" if vague else guard_source(edge.guard, labels)
            lines = textwrap.wrap(guard, 28, max_lines=4, placeholder=" …", break_long_words=False)
            look = _FAINT if edge.target in faint or edge.idle else ""
            if edge.reward != ZERO:
                colour = GOOD if edge.reward.mean > 0 else BAD
                lines.append(f"reward {reward_source(edge.reward, digits=4)}")
                look = f'color="{colour}", fontcolor="{colour}"'
            arrows.append(_arrow(edge.source, edge.target, lines, look))
        if len(drawn) < len(row):
            arrows.append(f"{row[0].source} -> more [style=dashed, {_FAINT}]")
    return arrows


def _dfa_node(dfa: Dfa, state: int) -> str:
    dead = "" if dfa.live[state] else f'fillcolor="#f3f4f6", {_FAINT}'
    return _node(state, [f"q{state}"], _ACCEPTING if dfa.accepting[state] else dead)


def _node(state: int, lines: Sequence[str], look: str) -> str:
    return f"{state} [label={_quoted(lines)}{look and ', '}{look}]"


def _arrow(source: int, target: int, lines: Sequence[str], look: str = "") -> str:
    return f"{source} -> {target} [label={_quoted(lines)}{look and ', '}{look}]"


def _quoted(lines: Sequence[str]) -> str:
    # Graphviz gives a meaning to backslashes and to HTML entities.
    plain = (re.sub(r'[\\"]', r"\\\g<0>", printable(line)) for line in lines)
    return '"' + re.sub(r"&(?! )", "&amp;", "\\n".join(plain)) + '"'


def _graph(statements: Iterable[str], starts: Iterable[int] = (0,)) -> str:
    style = f'fontname="{FONT}", color="{INK}", fontcolor="{INK}"'
    lines = [
        "rankdir=LR",
        "ranksep=0.3",
        'node [shape=box, style="rounded,filled", fillcolor="#eff6ff", width=0.5, height=0.4]',
        f"node [fontsize=12, {style}]",
        f"edge [arrowsize=0.7, fontsize=11, {style}]",
        'start [shape=point, width=0.08, fillcolor="black"]',
        *(f"start -> {state}" for state in starts),
        *statements,
    ]
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}"


def _laid_out(statements: list[str], left_out: int = 0, starts: Iterable[int] = (0,)) -> str:
    if left_out:
        caption = counted(left_out, "more state")
        statements = [*statements, f'more [label="{caption}", style="rounded,dashed", {_FAINT}]']
    graph = pygraphviz.AGraph(string=_graph(statements, starts))
    with _quietly():
        svg = graph.draw(format="svg", prog="dot").decode()
    box = re.search(r'viewBox="\S+ \S+ (\S+) (\S+)"[^>]*>(.*)</svg>', svg, re.DOTALL)
    assert box
    body = re.sub(r'<!--.*?-->|<title>.*?</title>|(?<=<g) id="\w+" class="\w+"|\n(?=<)', "", box[3])
    zoom = 1.2
    return picture(
        float(box[1]) * zoom, float(box[2]) * zoom, [f'<g transform="scale({zoom})">{body}</g>']
    )


@contextmanager
def _quietly() -> Iterator[None]:
    """The Fontconfig inside pygraphviz complains on standard error of newer systems' settings."""
    with _ONE_AT_A_TIME, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
