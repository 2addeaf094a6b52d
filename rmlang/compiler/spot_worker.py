"""The only file that uses Spot. It runs as a script, in a process that `spot_process` starts.

Each line of input is a formula on finite traces, in Spot's syntax, over the atoms p0, p1, ...
Each line of output is its DFA, as JSON. The first line of output says that Spot works.
"""

import json
import signal
import sys
from typing import Any

import spot  # isort: skip (it must be loaded before buddy)
import buddy


def translate(text: str) -> dict[str, object]:
    """A guard is a node of `tests`: 0 is false, 1 true, and others are [atom, if not, if so]."""
    # Asking Spot for a complete automaton, or for less effort, gives wrong languages.
    infinite = spot.translate(spot.from_ltlf(spot.formula(text)), "buchi", "sbacc", "deterministic")
    dfa = spot.to_finite(infinite)
    atoms = {dfa.get_dict().varnum(atom): int(atom.ap_name()[1:]) for atom in dfa.ap()}
    tests: list[list[int]] = [[], []]
    numbers = {buddy.bddfalse.id(): 0, buddy.bddtrue.id(): 1}

    def node(guard: Any) -> int:
        if guard.id() not in numbers:
            branches = node(buddy.bdd_low(guard)), node(buddy.bdd_high(guard))
            numbers[guard.id()] = len(tests)
            tests.append([atoms[buddy.bdd_var(guard)], *branches])
        return numbers[guard.id()]

    states = range(dfa.num_states())
    return {
        "start": dfa.get_init_state_number(),
        "accepting": [dfa.state_is_accepting(state) for state in states],
        "edges": [[(node(edge.cond), edge.dst) for edge in dfa.out(state)] for state in states],
        "tests": tests,
    }


def serve(seconds: float) -> None:
    # Spot never returns to Python to handle a signal, so both signals must simply end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    sys.setrecursionlimit(100_000)
    print(json.dumps(spot.version()), flush=True)
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        print(json.dumps(translate(line)), flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
