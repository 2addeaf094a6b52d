"""What results depend on besides a spec's text: users' code, and Gymnasium environments."""

import contextlib
import inspect
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
        classes = code.__mro__ if isinstance(code, type) else ()
        parts = [one for own in classes for one in vars(own).values()] or [code]
        with contextlib.suppress(OSError):  # What was typed at a prompt has no source.
            text = "".join(inspect.getsource(one) for one in parts if inspect.isfunction(one))
            checksums[what] = zlib.crc32(text.encode())
    return checksums


def fingerprint_of(spec: Spec) -> int | None:
    if not spec.gymnasium:
        return None
    return fingerprint(spec)


def is_another(spec: Spec, then: int | None) -> bool:
    """Whether the spec's environment is known not to be the one with that fingerprint."""
    return then is not None and fingerprint_of(spec) not in (then, None)
