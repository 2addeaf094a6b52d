"""A progress bar on standard error."""

import contextlib
import logging
import shutil
import sys
import time
from collections.abc import Callable, Iterator

_FIRST_SECONDS, _REDRAW_SECONDS = 0.2, 0.1
_CLEAR = "\r\x1b[K"


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[float, int, int], None] | None]:
    """Yields what to call with the share done, the runs done and all runs; None off a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.perf_counter()
    due = started + _FIRST_SECONDS

    def draw(share: float, done: int, runs: int) -> None:
        nonlocal due
        if (now := time.perf_counter()) < due:
            return
        due = now + _REDRAW_SECONDS
        minutes, seconds = divmod(int(now - started), 60)
        words = f" {share:4.0%}  {done}/{runs} runs  {minutes}:{seconds:02}"
        width = max(0, min(40, shutil.get_terminal_size().columns - len(words) - 1))
        bar = ("━" * int(share * width)).ljust(width, "·")
        print(f"\r{bar}{words}\x1b[K", end="", file=sys.stderr, flush=True)

    def clear(record: logging.LogRecord | None = None) -> bool:
        print(_CLEAR, end="", file=sys.stderr, flush=True)
        return True

    logger = logging.getLogger("rmlang")
    logger.addFilter(clear)
    try:
        yield draw
    finally:
        logger.removeFilter(clear)
        clear()
