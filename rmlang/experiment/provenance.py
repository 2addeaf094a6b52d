"""What results depend on besides a spec's text: users' code, and Gymnasium environments."""

import contextlib
import inspect
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType

from rmlang.experiment.job import Job
from rmlang.experiment.plugins import load_plugins
from rmlang.model.spec import Spec
lazy from rmlang.gym.fingerprint import fingerprint


@dataclass(frozen=True)
class Plugins:
    names: Sequence[str]
    checksums: Mapping[str, int]
    """Of each module of their code, as it was imported."""

    @classmethod
    def load(cls, names: Sequence[str]) -> Plugins:
        return cls(names, load_plugins(names))

    def edited_since(self, then: Mapping[str, int]) -> str | None:
        """A module whose checksum was another."""
        return next(
            (name for name, now in self.checksums.items() if then.get(name, now) != now), None
        )


def code_checksums(jobs: Sequence[Job]) -> dict[str, int]:
    """Of users' algorithms and inference methods, which a script or a notebook may define."""
    checksums = {}
    for what, code in {what: one for job in jobs for what, one in job.users_code.items()}.items():
        with contextlib.suppress(OSError):  # What was typed at a prompt has no source.
            text = "".join(map(inspect.getsource, _functions_behind(code)))
            checksums[what] = zlib.crc32(text.encode())
    return checksums


def _functions_behind(code: object) -> list[FunctionType]:
    """Its own, and those of the functions and classes of its module that it names, in turn."""
    parts, module = [code], getattr(code, "__module__", None)
    for part in parts:
        named: list[object] = []
        if isinstance(part, type):
            named = [*part.__bases__, *vars(part).values()]
        elif isinstance(part, FunctionType):
            named = [part.__globals__.get(name) for name in _names_in(part.__code__)]
        for one in named:
            one = getattr(one, "fget", None) or getattr(one, "__func__", one)
            is_own = isinstance(one, type | FunctionType) and one.__module__ == module
            parts += [one] * (is_own and one not in parts)
    # What a dataclass generates has no source.
    return [one for one in parts if isinstance(one, FunctionType) and _is_written(one.__code__)]


def _names_in(code: CodeType) -> list[str]:
    inner = (one for one in code.co_consts if isinstance(one, CodeType))
    return [*code.co_names, *(name for one in inner for name in _names_in(one))]


def _is_written(code: CodeType) -> bool:
    return code.co_filename != "<string>"


def fingerprint_of(spec: Spec) -> int | None:
    if not spec.gymnasium:
        return None
    return fingerprint(spec)


def is_another(spec: Spec, then: int | None) -> bool:
    """Whether the spec's environment is known not to be the one with that fingerprint."""
    return then is not None and fingerprint_of(spec) not in (then, None)
