"""A quick proof that an automaton of decision diagrams has no two states alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rmlang.model.bdd import Nodes

_ODD = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio, whose multiples spread well."""


def surely_minimal(nodes: Nodes, roots: Sequence[int]) -> bool:
    """Moore's refinement, on hashes. States that are alike get one hash, so True is certain.

    A node's hash is a blend of its branches', by a weight for its label. That makes it a
    polynomial that only the diagram's function decides, whichever tests it happens to make.
    """
    labels, absent, present = np.array(nodes, np.intp).reshape(-1, 3).T
    weights = _mixed(labels.astype(np.uint64))
    # A negative index is a leaf: the outcomes lie at the end, backwards.
    hashes = np.zeros(len(nodes) + 2 * len(roots), np.uint64)
    is_known = np.arange(len(hashes)) >= len(nodes)
    layers, waiting = [], np.arange(len(nodes))
    while len(waiting):
        is_ready = is_known[absent[waiting]] & is_known[present[waiting]]
        layer, waiting = waiting[is_ready], waiting[~is_ready]
        is_known[layer] = True
        layers.append((layer, absent[layer], present[layer], weights[layer]))

    outcomes, tops = hashes[len(nodes) :][::-1], np.array(roots)
    states, kinds = np.zeros(len(roots), np.uint64), 1
    while kinds < len(roots):
        outcomes[::2] = _mixed(states)
        outcomes[1::2] = _mixed(outcomes[::2])
        for layer, one, other, weight in layers:
            base = hashes[one]
            hashes[layer] = base + weight * (hashes[other] - base)
        states = hashes[tops]
        before, kinds = kinds, len(set(states.tolist()))
        if kinds <= before:
            return False
    return True


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = (values + np.uint64(1)) * _ODD
    return (values ^ values >> np.uint64(32)) * _ODD
