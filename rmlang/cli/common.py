"""What the commands share: reading a spec from the arguments, and writing results."""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
lazy import json

import rmlang
from rmlang.diagnostics import Diagnostic, error
lazy from rmlang.experiment.plugins import load_plugins
lazy from rmlang.model.spec import Spec


class UsageError(Exception):
    """The arguments make no sense together."""


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not `{text}`")
    return name.strip(), value.strip()


def add_spec_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("file", metavar="FILE", nargs=None if required else "?", help="a .rm file")
    add_set_argument(parser)
    add_plugin_argument(parser)


def add_set_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=VALUE",
        help="override a constant (repeatable)",
    )


def add_plugin_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module or .py file that registers algorithms, methods or environments (repeatable)",
    )


def prints_set_aside() -> contextlib.AbstractContextManager[object]:
    """What a plugin prints must not mix with the results."""
    return contextlib.redirect_stdout(sys.stderr)


def load_spec(args: argparse.Namespace) -> Spec:
    with prints_set_aside():
        load_plugins(args.plugin)
        spec = rmlang.load(args.file, set=dict(args.set))
    sources = [source.name for source in (spec.source, *spec.included)]
    plugins = [f"{name.removesuffix('.py')}.py" for name in args.plugin]
    refuse_overwriting(getattr(args, "output", None), [*sources, *plugins])
    report(spec.warnings)
    return spec


def refuse_overwriting(output: str | None, inputs: Iterable[str]) -> None:
    for name in inputs:
        with contextlib.suppress(OSError):  # What is not there cannot be lost.
            if output and Path(output).samefile(name):
                raise UsageError(f"-o would overwrite {name}, which this command reads")


def report(diagnostics: Iterable[Diagnostic]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    for diagnostic in diagnostics:
        print(diagnostic.render(colour), end="\n\n", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def write_output(text: str, path: str | None) -> None:
    if path is None:
        print(text)
        return
    try:
        Path(path).write_text(text + "\n", encoding="utf-8")
    except OSError as failure:
        raise error(f"cannot write {path}: {failure.strerror}") from None
