"""The base of every node of a syntax tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import dataclass_transform

from rmlang.diagnostics import Span


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Record:
    """Subclasses are dataclasses that generate only `__init__`, and so are quick to import."""

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(eq=False, repr=False)(cls)


class Node(Record):
    """A piece of a file. It is never changed, and equality ignores where it stands."""

    span: Span = field(kw_only=True)

    def _parts(self) -> tuple[object, ...]:
        return tuple(value for name, value in vars(self).items() if name != "span")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._parts()))})"


def walk(*roots: object) -> Iterator[Node]:
    """Every node in these trees, in reading order."""
    pending = list(roots[::-1])
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending += item[::-1]
        elif isinstance(item, Node):
            yield item
            pending += item._parts()[::-1]
