"""An environment that lives outside the spec: what `environment gymnasium` declares."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from rmlang.diagnostics import Span
from rmlang.model.alphabet import Letter

FROM_PYTHON = "python/"
"""The namespace of the environments that are handed over as objects."""


class Labeller(Protocol):
    """The labelling function of one step."""

    def __call__(
        self, before: Any, action: int, after: Any, reward: float, info: Mapping[str, Any], /
    ) -> Letter: ...


@dataclass(frozen=True)
class EnvironmentObject:
    """An environment that was handed over in Python, in place of an `environment` block."""

    id: str
    """Under which it is registered in this process."""
    discount: float | None
    horizon: int | None
    has_labelling_function: bool = field(compare=False)
    """The spec's own text tells that too, by whether it defines its labels."""

    @property
    def unnamed(self) -> EnvironmentObject:
        """Under an id that no environment has."""
        return replace(self, id=f"{FROM_PYTHON}object")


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
    carried: Any = None
    """The entry of Gymnasium's registry that came with this from another process."""

    @property
    def is_from_python(self) -> bool:
        return self.id.startswith(FROM_PYTHON)

    @property
    def name(self) -> str:
        """What messages call the environment: its id, or the class of an object."""
        if self.is_from_python:
            return re.sub(r"_\d+$", "", self.id.removeprefix(FROM_PYTHON))
        return self.id

    @property
    def registration(self) -> Any:
        """Gymnasium's record of `id`, or None."""
        gymnasium = sys.modules.get("gymnasium")
        return self.carried or (gymnasium and gymnasium.registry.get(self.id))

    def __getstate__(self) -> dict[str, Any]:
        # A worker has not run the script or the notebook that registered the environment.
        return {**vars(self), "carried": self.registration}
