"""Recognising a shortage of memory, which libraries report in many ways."""

import errno
import mmap
import re
import sys

if sys.platform != "win32":
    import resource

_SIGNS = re.compile(
    "failed to map segment|cannot map zero-fill|cannot allocate memory|out of memory|bad_alloc"
    "|cannot create shared object",
    re.IGNORECASE,
)
_SIGNS_UNDER_A_LIMIT = re.compile(
    "can't start new thread|without (setting an )?exception|libz3|unable to allocate", re.IGNORECASE
)
"""These have other causes too."""


def memory_limit() -> int | None:
    """The bytes that `ulimit -v` or `ulimit -d` allows this process, if either is set."""
    if sys.platform == "win32":
        return None
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((one for one in limits if one != resource.RLIM_INFINITY), default=None)


def require_room(size: int, purpose: str) -> None:
    """For a library that would crash, and not raise, if it met the limit on the way."""
    if memory_limit():
        try:
            mmap.mmap(-1, size).close()
        except OSError:
            raise MemoryError(f"there is not enough memory to {purpose}") from None


def is_shortage(failure: BaseException | None) -> bool:
    """Whether this, or anything that led to it, was for lack of memory."""
    met = set()
    while failure and id(failure) not in met:
        met.add(id(failure))
        if (
            isinstance(failure, MemoryError)
            or (isinstance(failure, OSError) and failure.errno == errno.ENOMEM)
            or _SIGNS.search(str(failure))
            or (_SIGNS_UNDER_A_LIMIT.search(str(failure)) and memory_limit())
        ):
            return True
        failure = failure.__cause__ or failure.__context__
    return False
