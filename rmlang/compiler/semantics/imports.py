"""A file and all that it imports, as one set of declarations."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rmlang import limits
from rmlang.compiler.semantics.errors import Report, by_name, unknown
from rmlang.diagnostics import Source, Span, error
from rmlang.syntax.ast import tree
from rmlang.syntax.ast.expressions import Text
from rmlang.syntax.parsing import normalized, parse_spec

type Reader = Callable[[str, Span], str]
"""Gives the text at a path, or raises `RmlangError` with the span that asks for it."""


@dataclass(frozen=True)
class Binding:
    """One `with name = value` of an import."""

    assignment: tree.Assignment
    file: str
    reaches: frozenset[str]
    """The files that the import brings in."""


class Program:
    def __init__(self, source: Source, read: Reader) -> None:
        self.source = normalized(source)
        self.included: dict[str, Source] = {}
        self.declarations: list[tree.Declaration] = []
        self.bindings: list[Binding] = []
        self._read = read
        self._reaches: dict[str, frozenset[str]] = {}
        self._constants: dict[str, list[str]] = {}
        self._report = Report()
        self._add(self.source, {})
        self._report.finish()

    def all[Declared](self, kind: type[Declared]) -> Iterator[Declared]:
        return (one for one in self.declarations if isinstance(one, kind))

    def read(self, path: str, span: Span) -> Source:
        """The file at a path, which is relative to the file in which `span` lies."""
        folder = os.path.dirname(span.source.name)  # noqa: PTH120
        name = os.path.normpath(os.path.join(folder, path.replace("\\", "/")))  # noqa: PTH118
        if name not in self.included:
            self.included[name] = normalized(Source(name, self._read(name, span)))
        return self.included[name]

    def _add(self, source: Source, importers: dict[str, str]) -> None:
        file = _identity(source)
        declarations = parse_spec(source)
        self._constants[file] = [d.name.text for d in declarations if isinstance(d, tree.Const)]
        reaches = {file}
        for declaration in declarations:
            if isinstance(declaration, tree.Import):
                with self._report.attempt():
                    imported = self._import(declaration.path, {**importers, file: source.name})
                    reaches |= imported
                    self._bind(declaration, file, imported)
            elif not (importers and isinstance(declaration, tree.Learn | tree.Defaults)):
                self.declarations.append(declaration)
        self._reaches[file] = frozenset(reaches)

    def _import(self, path: Text, importers: dict[str, str]) -> frozenset[str]:
        source = self.read(path.value, path.span)
        file = _identity(source)
        if file in importers:
            cycle = [*importers.values(), source.name][list(importers).index(file) :]
            raise error("these imports form a cycle", path.span, notes=[" imports ".join(cycle)])
        if len(importers) > limits.IMPORT_DEPTH:
            message = f"imports are nested deeper than the limit of {limits.IMPORT_DEPTH}"
            raise error(message, path.span)
        if file not in self._reaches:
            self._add(source, importers)
        return self._reaches[file]

    def _bind(self, declaration: tree.Import, file: str, imported: frozenset[str]) -> None:
        if self._report.errors:
            return  # The constant may be in a file that failed.
        known = [name for one in sorted(imported) for name in self._constants[one]]
        for name, binding in by_name(declaration.bindings, "constant", self._report).items():
            if name not in known:
                raise unknown("constant", binding.name, known)
            self.bindings.append(Binding(binding, file, imported))


def _identity(source: Source) -> str:
    # Paths are compared as text: the compiler does not look at the disk.
    return os.path.abspath(source.name)  # noqa: PTH100
