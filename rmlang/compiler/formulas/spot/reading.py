"""An automaton from the text of `--mtdfa-dot`, which keeps Spot's shared decision diagram.

HOA, Spot's usual output, lists an edge for each pair of states and writes each guard out.
"""

import re

from rmlang.diagnostics import Span
from rmlang.model.symbolic import Automaton, check_states

_ROOT = re.compile(rb"\n  S(\d+) -> B(\d+)")
_LEAF = re.compile(rb'"bdd\((\d+)\)=term\((\d+)\)')
_BRANCHES = rb'\n  B(\d+) -> B(\d+) \[style=dotted, tooltip="%b=0"\];\n  B\d+ -> B(\d+)'
_TEST, _MARK = (
    re.compile(_BRANCHES % rb"p(\d+)"),
    rb'\n  B%b -> B(\d+) \[style=filled, tooltip="m0=1',
)


def read_automaton(dot: bytes, labels: tuple[str, ...], span: Span) -> Automaton | None:
    """The atom `p3` is `labels[3]`. None if Spot went wrong, as a mark past the start shows."""
    leaves_begin, edges_begin = dot.rindex(b"rank = sink"), dot.rindex(b"I -> S0")
    tests_begin = dot.index(b"\n", dot.rindex(b"\n  S") + 1)
    roots = {int(state): root for state, root in _ROOT.findall(dot, edges_begin, tests_begin)}
    check_states(len(roots), span)
    start = roots[0]
    if unmarked := re.compile(_MARK % start).search(dot, tests_begin):
        start = unmarked[1]
        del roots[0]
    # A constant gives its verdict for good. Spot makes a state of it only where it must.
    constants = [one for one in (b"0", b"1") if b" B%b [" % one in dot[leaves_begin:edges_begin]]
    states = {one: n for n, one in enumerate(dict.fromkeys([start, *roots.values(), *constants]))}

    tests = _TEST.findall(dot, tests_begin)
    diagram = {test[0]: number for number, test in enumerate(tests)}
    diagram |= {one: ~(2 * states[one] + int(one)) for one in constants}
    try:
        for leaf, outcome in _LEAF.findall(dot, leaves_begin, edges_begin):
            diagram[leaf] = ~(2 * states[roots[int(outcome) // 2]] + int(outcome) % 2)
        nodes = [(int(atom), diagram[one], diagram[other]) for _, one, atom, other in tests]
        return Automaton(labels, nodes, [diagram[root] for root in states])
    except KeyError:
        return None
