"""The notation for traces on the command line: `a; ; b, c` is three steps."""

import re
from collections.abc import Collection

from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span, did_you_mean, error
from rmlang.syntax.parsing import normalized

_PIECE = re.compile(r'"[^"]+"|[^\s,;"]+|\S')
_NOTATION = "`;` separates steps, and `,` the labels of one step: `a; ; b, c` is three steps"


def parse_trace(text: str, labels: Collection[str] | None = None) -> tuple[frozenset[str], ...]:
    """With `labels`, any other name is an error. An empty text is one step without labels."""
    source = normalized(Source("<trace>", text))
    steps: list[set[str]] = [set()]
    unknown: dict[str, Diagnostic] = {}
    previous = ";"
    for found in _PIECE.finditer(source.text):
        piece, span = found[0], Span(source, *found.span())
        if piece == ";":
            steps.append(set())
        elif piece == '"':
            raise error("this quote does not enclose a name", span)
        elif piece != ",":
            if previous not in ",;":
                raise error("expected `,` or `;` before this label", span, _NOTATION)
            if not piece.startswith('"') and re.search(r"[][(){}&|!'“”‘’]", piece):
                raise error(f"`{piece}` is not the name of a label", span, _NOTATION)
            name = piece.strip('"')
            if labels is not None and name not in labels and name not in unknown:
                hint = (
                    did_you_mean(name, labels) or f"the labels are: {', '.join(labels) or 'none'}"
                )
                unknown[name] = Diagnostic(f"unknown label `{name}`", span, hint)
            steps[-1].add(name)
        previous = piece
    if unknown:
        raise RmlangError(*unknown.values())
    return tuple(map(frozenset, steps))
