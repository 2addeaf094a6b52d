"""An environment that lives outside the spec: what `environment gymnasium` declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from rmlang.diagnostics import Span
from rmlang.model.alphabet import Letter


class Labeller(Protocol):
    """The labelling function of one step."""

    def __call__(
        self, before: Any, action: int, after: Any, reward: float, info: Mapping[str, Any], /
    ) -> Letter: ...


@dataclass(frozen=True, eq=False)
class GymDeclaration:
    id: str
    options: Mapping[str, object]
    labels: tuple[str, ...]
    labeller: Labeller
    uses_info: bool
    discount: float
    horizon: int | None
    """None stands for the registered time limit."""
    span: Span | None = None
    factory: Callable[[], Any] | None = None
    """Makes the environment, where it comes from Python and `id` is only its name in messages."""
