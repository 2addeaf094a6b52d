"""Where Spot is: on the PATH, or else in the user's cache folder, fetched on first use."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
lazy import fcntl

from platformdirs import user_cache_path

from rmlang.diagnostics import RmlangError, Span, error

FETCHED_VERSION = "2.16"
_PROGRAM = "ltlf2dfa"
_INSTALL = (
    "install Spot 2.14 or later, as with `conda install -c conda-forge spot`, "
    f"and put its `{_PROGRAM}` on the PATH"
)


def spot_program(span: Span | None = None) -> Path:
    for folder in os.get_exec_path():
        found = shutil.which(_PROGRAM, path=folder)
        if found and _is_spot(found):
            return Path(found)
    prefix = user_cache_path("rmlang") / f"spot-{FETCHED_VERSION}"
    program = prefix / "bin" / _PROGRAM
    if program.exists():
        return program
    if sys.platform == "win32":
        raise error("LTL needs Spot, which has no build for Windows", span, "run rmlang under WSL")
    if find_spec("rattler") is None:
        hint = f'run `pip install "py-rattler"`, the `ltl` extra, to have it fetched; or {_INSTALL}'
        raise error("LTL needs Spot, which is not installed", span, hint)
    try:
        _fetch(prefix, program, span)
    except OSError as failure:
        raise _not_fetched(f"cannot write to {prefix.parent}: {failure.strerror}", span) from None
    return program


def _is_spot(program: str | Path) -> bool:
    """The package `ltlf2dfa` on PyPI installs another program of that name."""
    with suppress(OSError):
        answer = subprocess.run([program, "--version"], input=b"", capture_output=True)
        return b"(spot)" in answer.stdout
    return False


def _fetch(prefix: Path, program: Path, span: Span | None) -> None:
    """One process fetches while the others wait, and `prefix` appears whole or not at all."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    scratch = prefix.with_name("spot-partial")
    with prefix.with_name("spot.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if program.exists():
            return
        print(f"Fetching Spot {FETCHED_VERSION} from conda-forge into {prefix}", file=sys.stderr)
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            # Rattler starts threads, and a process of its own can be stopped at any moment.
            # That process holds the lock too, in case this one is killed.
            script = Path(__file__).with_name("fetching.py")
            fetched = subprocess.run(
                [sys.executable, "-P", script, FETCHED_VERSION, scratch],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                pass_fds=[lock.fileno()],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            if not _is_spot(scratch / "prefix" / program.relative_to(prefix)):
                raise _not_fetched(fetched.stdout.strip() or "it does not run here", span)
            shutil.rmtree(prefix, ignore_errors=True)
            (scratch / "prefix").rename(prefix)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _not_fetched(cause: str, span: Span | None) -> RmlangError:
    return error("LTL needs Spot, which could not be fetched", span, _INSTALL, [cause])
