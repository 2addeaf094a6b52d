"""The only file that uses Spot. It runs as a script, in a process that `spot_process` starts.

Each line of input is JSON: a formula on finite traces, in Spot's syntax over the atoms p0, p1, ...,
and whether its automaton must be deterministic. Each line of output is that automaton. The first
line of output says that Spot works.
"""

import json
import signal
import sys
from typing import Any

import spot  # isort: skip (it must be loaded before buddy)
import buddy


def translate(text: str, deterministic: bool) -> dict[str, object]:
    """A guard is a node of `tests`: 0 is false, 1 true, and others are [atom, if not, if so]."""
    effort = ("deterministic", "high") if deterministic else ("any", "low")
    automaton = spot.translate(spot.from_ltlf(spot.formula(text)), "buchi", "sbacc", *effort)
    alive = buddy.bdd_ithvar(automaton.register_ap("alive"))
    names = [atom.ap_name() for atom in automaton.ap() if atom.ap_name() != "alive"]
    atoms = {automaton.register_ap(name): int(name[1:]) for name in names}
    tests: list[list[int]] = [[], []]
    numbers = {buddy.bddfalse.id(): 0, buddy.bddtrue.id(): 1}
    held = []  # The id of a guard that is dropped may be given to another.

    def node(guard: Any) -> int:
        if guard.id() not in numbers:
            branches = node(buddy.bdd_low(guard)), node(buddy.bdd_high(guard))
            held.append(guard)
            numbers[guard.id()] = len(tests)
            tests.append([atoms[buddy.bdd_var(guard)], *branches])
        return numbers[guard.id()]

    # Spot pads a finite trace with steps that are not `alive`, so a state is final if it accepts
    # that padding. Spot's own `to_finite` tells this only of automata that it has simplified.
    padding = spot.translate("G !alive", dict=automaton.get_dict())
    start, accepting, edges = automaton.get_init_state_number(), [], []
    for state in range(automaton.num_states()):
        automaton.set_init_state(state)
        accepting.append(automaton.intersects(padding))
        out = ((buddy.bdd_restrict(edge.cond, alive), edge.dst) for edge in automaton.out(state))
        edges.append([(node(guard), target) for guard, target in out if guard != buddy.bddfalse])
    return {"start": start, "accepting": accepting, "edges": edges, "tests": tests}


def serve(seconds: float) -> None:
    # Spot never returns to Python to handle a signal, so both signals must simply end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    sys.setrecursionlimit(100_000)
    print(json.dumps(spot.version()), flush=True)
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        print(json.dumps(translate(*json.loads(line))), flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
