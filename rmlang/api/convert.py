"""`rmlang.convert`: a task file of another code base."""

import os

from rmlang.diagnostics import Source
from rmlang.files.task_files import Converted, converted
from rmlang.files.text import path_name, read_text


def convert(path: str | os.PathLike[str], dialect: str | None = None) -> str:
    """A task file as a `machine` block. Comments in it name any reward that is never paid.

    `dialect` is the code base that the file was written for. It is needed where the file does not
    tell, and the dialects would differ.
    """
    return read_task(path, dialect).source


def read_task(path: str | os.PathLike[str], dialect: str | None) -> Converted:
    name = path_name(path)
    return converted(Source(name, read_text(name)), dialect)
