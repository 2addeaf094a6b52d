"""A user's text file."""

import os
from pathlib import Path

from rmlang import limits
from rmlang.diagnostics import Span, did_you_mean, error

FORMULA_FILES = (".ltl", ".ltlf")


def path_name(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise error(f"expected a path, not {type(path).__name__}")
    return os.fspath(path)


def read_text(path: str, span: Span | None = None) -> str:
    """A user's text file. `span` is the place that asks for it."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(limits.FILE_BYTES + 1)
    except UnicodeError:
        raise error(f"{path} is not UTF-8 text", span, "save it with the encoding UTF-8") from None
    except FileNotFoundError:
        raise error(f"cannot read {path}: no such file", span, _similar_file(Path(path))) from None
    except (OSError, ValueError) as failure:
        cause = getattr(failure, "strerror", None) or str(failure)
        raise error(f"cannot read {path}: {cause.lower()}", span) from None
    if "\0" in text:
        raise error(f"{path} is not UTF-8 text", span, "save it with the encoding UTF-8")
    if len(text) > limits.FILE_BYTES:
        raise error(f"{path} is larger than the limit of {limits.FILE_BYTES:,} bytes", span)
    return text


def _similar_file(path: Path) -> str | None:
    return did_you_mean(path.name, (other.name for other in path.parent.glob("*")))
