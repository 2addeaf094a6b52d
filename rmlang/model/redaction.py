"""Copies for a user's learner. Spans lead to the spec's text, and that to all that is hidden."""

import io
import pickle
from typing import Any

lazy import cloudpickle

from rmlang.diagnostics import Source


def without_source_text[Value](value: Value) -> Value:
    buffer = io.BytesIO()
    pickler = cloudpickle.Pickler(buffer)
    pickler.persistent_id = _is_source
    pickler.dump(value)
    buffer.seek(0)
    copy: Value = _Unpickler(buffer).load()
    return copy


def _is_source(part: object) -> bool | None:
    return isinstance(part, Source) or None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, _: Any) -> Source:
        return Source("<spec>", "")
