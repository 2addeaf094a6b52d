"""The order in which decision diagrams test a formula's labels.

`(a1 & b1) | … | (a20 & b20)` has 40 nodes if each `b` follows its `a`, and a million if all `a`s
come first, as they do after `G(a1 | … | a20)`.
"""

from itertools import accumulate

from rmlang.syntax.ast.formulas import Formula, Label, children

_SMALL_GROUP = 4
"""Labels in a subformula. A larger one is mostly a list, which any order suits."""
_HARMLESS_WIDTH = 8
"""Groups that one cut of the order may split. Each can double the diagram."""


def better_order(formula: Formula) -> list[str] | None:
    """An order that keeps together what small subformulas mention, if the written one does not."""
    groups: list[tuple[str, ...]] = []
    written = _labels(formula, groups)
    groups = sorted(dict.fromkeys(groups), key=len)
    width = _width(written, groups)
    if min(width, len(written) // 2) <= _HARMLESS_WIDTH:
        return None
    cluster = {label: [label] for label in written}
    for group in [*groups, written]:
        merged = list(dict.fromkeys(one for label in group for one in cluster[label]))
        cluster |= dict.fromkeys(merged, merged)
    order = cluster[written[0]]
    return order if 2 * _width(order, groups) <= width else None


def _labels(formula: Formula, groups: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Those of each small subformula are added to `groups`."""
    if isinstance(formula, Label):
        return (formula.name,)
    labels = tuple(
        dict.fromkeys(one for part in children(formula) for one in _labels(part, groups))
    )
    if 1 < len(labels) <= _SMALL_GROUP:
        groups.append(labels)
    return labels


def _width(order: tuple[str, ...] | list[str], groups: list[tuple[str, ...]]) -> int:
    place, changes = {label: index for index, label in enumerate(order)}, [0] * len(order)
    for group in groups:
        changes[min(map(place.__getitem__, group))] += 1
        changes[max(map(place.__getitem__, group))] -= 1
    return max(accumulate(changes), default=0)
