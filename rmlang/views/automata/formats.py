"""DFAs for other tools: JSON and HOA."""

import numpy as np

from rmlang.model.dfa import Dfa
from rmlang.views.automata.edges import dfa_edges
from rmlang.views.automata.guards import write
from rmlang.views.automata.source import guard_source


def dfa_json(dfa: Dfa) -> dict[str, object]:
    return {
        "labels": list(dfa.labels),
        "states": dfa.states,
        "start": 0,
        "accept": np.flatnonzero(dfa.accepting).tolist(),
        "transitions": [
            {
                "from": edge.source,
                "to": edge.target,
                "guard": guard_source(edge.guard, dfa.labels),
            }
            for row in dfa_edges(dfa, range(dfa.states))
            for edge in row
        ],
    }


def dfa_hoa(dfa: Dfa) -> str:
    """HOA has no finite acceptance. As in Spot, the final states are marked as Büchi states."""
    labels = dfa.labels
    quoted = ('"' + label.replace("\\", "\\\\").replace('"', '\\"') + '"' for label in labels)
    lines = [
        "HOA: v1",
        f"States: {dfa.states}",
        "Start: 0",
        " ".join([f"AP: {len(labels)}", *quoted]),
        "acc-name: Buchi",
        "Acceptance: 1 Inf(0)",
        "properties: trans-labels explicit-labels state-acc complete deterministic",
        "--BODY--",
    ]
    for state, row in enumerate(dfa_edges(dfa, range(dfa.states))):
        lines.append(f"State: {state}{' {0}' if dfa.accepting[state] else ''}")
        lines += (f"[{write(edge.guard, str, true='t')}] {edge.target}" for edge in row)
    return "\n".join([*lines, "--END--"])
