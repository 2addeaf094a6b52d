"""The searches behind every check and comparison."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable


def shortest[Node: Hashable, Move](
    starts: Iterable[Node],
    successors: Callable[[Node], Iterable[tuple[Move, Node]]],
    goal: Callable[[Node], bool],
) -> list[Move] | None:
    """The fewest moves, at least one, that lead from a start to a goal; None if none do."""
    came_from: dict[Node, tuple[Node, Move] | None] = dict.fromkeys(starts)
    queue = deque(came_from)
    while queue:
        node = queue.popleft()
        for move, target in successors(node):
            if goal(target):
                moves = [move]
                while (previous := came_from[node]) is not None:
                    node, move = previous
                    moves.append(move)
                return moves[::-1]
            if target not in came_from:
                came_from[target] = (node, move)
                queue.append(target)
    return None


def settle[Node: Hashable](
    start: Node, successors: Callable[[Node], Iterable[Node]], live: dict[Node, bool], steps: int
) -> None:
    """Enter in `live` whether `start` leads to a live node, if so many steps can tell.

    The search is depth first, which soon meets one where there are many.
    """
    path, seen = [(start, iter(successors(start)))], {start}
    for _ in range(steps):
        target = next(path[-1][1], None)
        if target is None:
            path.pop()
            if not path:
                live.update(dict.fromkeys(seen, False))
                return
        elif live.get(target):
            live.update((earlier, True) for earlier, _ in path)
            return
        elif target not in seen and target not in live:
            seen.add(target)
            path.append((target, iter(successors(target))))
