"""An algorithm as the registry knows it, and a `learn` block that uses one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from rmlang.diagnostics import Span, error
from rmlang.model.settings import Setting, Settings

type Values = Mapping[str, Any]


def always(settings: Settings) -> bool:
    return True


def never(settings: Settings) -> bool:
    return False


def _as_given(written: Values, swept: Values, span: Span | None) -> Values:
    return {}


@dataclass(frozen=True, eq=False)
class Algorithm:
    name: str
    build: Callable[..., Any]
    """From an engine, and what the learner may know, to the learner."""
    settings: Mapping[str, Setting]
    sees_machine: Callable[[Settings], bool] = never
    code: type | None = None
    """The class that a user registered."""
    infers: bool = False
    """Whether it learns a hidden machine by inference, so that `noise` means what it does there."""
    learns_tasks_together: bool = False
    implied: Callable[[Values, Values, Span | None], Values] = _as_given
    """The settings that follow from those written in a block and those swept."""

    @property
    def is_compiled(self) -> bool:
        """Whether its engine is the compiled loop, and not a world that it steps in Python."""
        return self.code is None

    def settings_from(
        self, written: Values, swept: Values = frozendict(), span: Span | None = None
    ) -> Settings:
        given = {**written, **swept, **self.implied(written, swept, span)}
        for name, setting in self.settings.items():
            if setting.if_missing and name not in given:
                raise error(f"`{self.name}` needs `{name}`", span, setting.if_missing)
        return Settings(**{n: given.get(n, one.default) for n, one in self.settings.items()})


class Catalogue(NamedTuple):
    """What a `learn` block can name."""

    algorithms: Mapping[str, Algorithm]
    inference_methods: Collection[str]


@dataclass(frozen=True)
class Learn:
    """One experiment, with `defaults` applied and its tasks and advice resolved to names."""

    name: str
    algorithm: str
    tasks: tuple[str, ...]
    settings: Settings
    span: Span | None = None
    written: Values = frozendict()
    """Those of the settings that the spec gives."""
    infers: bool = False
    """As its algorithm's."""
