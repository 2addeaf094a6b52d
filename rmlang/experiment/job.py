"""The unit of work: one learn block, seed and sweep point."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rmlang.model.settings import Learn
from rmlang.model.spec import Constant, Spec


@dataclass(frozen=True, eq=False)
class Job:
    spec: Spec
    learn: Learn
    tasks: tuple[str, ...]
    """Several only for `qrm`, which learns them together."""
    seed: int
    sweep: Mapping[str, Constant] = field(default_factory=dict)
    keep_traces: bool = False
