"""`rmlang init`: copy a bundled example into the current folder."""

import argparse

from rmlang.cli.common import print_json
from rmlang.files.examples import DEFAULT_EXAMPLE, copy_example, examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "example",
        metavar="EXAMPLE",
        nargs="?",
        default=DEFAULT_EXAMPLE,
        help=f"one of {', '.join(examples())} (default: %(default)s)",
    )


def execute(args: argparse.Namespace) -> int:
    copied = copy_example(args.example)
    if args.json:
        written = [str(path) for path, is_new in copied.items() if is_new]
        print_json({"ok": True, "files": list(map(str, copied)), "written": written})
        return 0
    for path, is_new in copied.items():
        print(f"wrote {path}" if is_new else f"{path} is already here")
    main = next(iter(copied))
    plugin = main.with_suffix(".py")
    if main == plugin:
        print(f"\nNext: python {main}")
    else:
        print(f"\nNext: rmlang run {main}" + (f" --plugin {plugin}" if plugin in copied else ""))
    return 0
