"""A grid's map, moves, pushes and blocks, as rules over the variables `x` and `y`."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from rmlang.compiler.semantics.errors import each, listed, unknown
from rmlang.compiler.semantics.imports import Program
from rmlang.compiler.semantics.names import MOVES, Scope
from rmlang.compiler.semantics.settings import choice_of
from rmlang.compiler.semantics.terms import (
    TRUE,
    Lookup,
    Slot,
    Term,
    Value,
    apply,
    choice,
    junction,
    show,
)
from rmlang.compiler.semantics.type_checking import Checker, only_argument
from rmlang.compiler.semantics.variables import Domain, Update
from rmlang.compiler.worlds.dynamics import Branch, Rule, Stage
from rmlang.compiler.worlds.maps import Drawing, Legend, Map, read_drawing
from rmlang.diagnostics import Diagnostic, Span, did_you_mean, error, warning
from rmlang.model.arrays import Bools
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree
from rmlang.syntax.ast.nodes import walk

SETTINGS = ("map", "walls", "wall", "start", "floor", "slip")
_STEPS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)], np.int32)
"""The change in (x, y) of each move."""
_DRAWN = frozendict({"wall": "#", "start": "@"})
_FILE_NAME = re.compile(r".*\w\.[A-Za-z]{2,4}")
_ONE = Value("number", 1)


class Grid:
    def __init__(
        self,
        environment: tree.Environment,
        settings: Mapping[str, ex.Expression],
        program: Program,
        checker: Checker,
    ) -> None:
        self._environment, self._settings, self._checker = environment, settings, checker
        if "map" not in settings:
            hint = 'add `map = """…"""` or `map = file("map.txt")`'
            raise error("this grid has no map", environment.kind.span, hint)
        self.legend = self._legend()
        self.map = Map(self._drawing(settings["map"], program), self.legend)
        height, width = self.map.solid.shape
        self.domains = (Domain("x", "number", 0, width - 1), Domain("y", "number", 0, height - 1))

    def _legend(self) -> Legend:
        settings, checker = self._settings, self._checker
        for name, sign in _DRAWN.items():
            if isinstance(settings.get(name), ex.Listing):
                hint = f'put `{sign}` on the map, or name other characters: `{name} = "AB"`'
                raise error(f"`{name}` takes characters, not a list", settings[name].span, hint)
        given = {
            name: checker.constant(settings[name], "string")
            for name in ("wall", "start", "floor")
            if name in settings
        }
        meanings = {**_DRAWN, "floor": "", **given}
        if not meanings["start"]:
            raise error("`start` needs at least one character", settings["start"].span)
        for first, second in combinations(meanings, 2):
            if both := [char for char in meanings[first] if char in meanings[second]]:
                span = settings[second if second in given else first].span
                raise error(f"`{both[0]}` cannot be both `{first}` and `{second}`", span)
        walls = settings.get("walls")
        thin = walls is not None and choice_of(walls, ("thick", "thin"), checker) == "thin"
        return Legend(meanings["wall"], meanings["start"], meanings["floor"] + ". ", thin)

    def _drawing(self, value: ex.Expression, program: Program) -> Drawing:
        if isinstance(value, ex.Call) and value.function.text == "file":
            source = program.read(
                self._checker.constant(only_argument(value), "string"), value.span
            )
            return read_drawing(source.text, Span(source, 0, len(source.text)))
        text, span = self._checker.constant(value, "string"), value.span
        if _FILE_NAME.fullmatch(text) and set(text).isdisjoint(self.legend.start):
            hint = f"to read a file, write `map = file({span.text})`"
            raise error("this is a file's name, not a map", span, hint)
        if isinstance(value, ex.Text):
            quotes = (span.end - span.start - len(text)) // 2
            span = Span(span.source, span.start + quotes, span.end - quotes)
        return read_drawing(text, span)

    def at(self, tiles: ex.Text, first_slot: int = 0) -> Term:
        if not tiles.value:
            raise error("this names no tile", tiles.span)
        return _here(self.map.tiles(tiles.value), first_slot)

    def words_for_tiles(self, mentions: list[ex.Text]) -> Iterator[Diagnostic]:
        for tiles in mentions:
            word, distinct = tiles.value, dict.fromkeys(tiles.value)
            if len(word) > 2 and word.isalpha():
                present = [tile for tile in distinct if self.map.tiles(tile).any()]
                if len(present) < len(word):
                    message = f"this is not a name: it means any of the tiles {listed(distinct)}"
                    yield warning(message, tiles.span, "write one character for each tile")

    def misspelt_moves(self) -> Iterator[Diagnostic]:
        for action in (item for item in self._environment.items if isinstance(item, tree.Action)):
            words = [name.text for name in action.names]
            missing = [move for move in MOVES if move not in words]
            for name in (name for name in action.names if name.text not in MOVES):
                # Alone, `light` is an action of its own; among moves, it is a slip.
                alike = [move for move in missing if sorted(move) == sorted(name.text.lower())]
                if hint := did_you_mean(name.text, missing if len(missing) < len(MOVES) else alike):
                    message = f"`{name.text}` is a new action, which does not move the agent"
                    yield warning(message, name.span, hint)

    def in_wall(self) -> Term:
        return _here(self.map.solid)

    def stages(self, scope: Scope) -> tuple[dict[str, Stage], Stage]:
        """The stage of each of the four moves, and what the pushing tiles do to other actions."""
        items, span = self._environment.items, self._environment.kind.span
        pushed = self._pushes([item for item in items if isinstance(item, tree.Push)])
        blocks = each(
            lambda block: (block.tiles.value, self._checker.check(block.condition, scope, "truth")),
            [item for item in items if isinstance(item, tree.Block)],
        )
        ways = [self._move(np.where(pushed < 0, way, pushed), blocks) for way in range(len(MOVES))]
        slip, slip_span = self._slip(scope)
        ahead = apply("number", "+", _ONE, apply("number", "-", slip), span=slip_span)
        aside = apply("number", "/", slip, Value("number", 2), span=slip_span)
        moves: dict[str, Stage] = {}
        for way, name in enumerate(MOVES):
            chances = ((ahead, way), (aside, way - 1), (aside, way - 3))
            branches = tuple(Branch(chance, ways[to], slip_span) for chance, to in chances)
            moves[name] = (Rule(TRUE, branches, span),)
        carried = Rule(_here(pushed >= 0), (Branch(_ONE, ways[0], span),), span)
        return moves, (carried,) if (pushed >= 0).any() else ()

    def _slip(self, scope: Scope) -> tuple[Term, Span]:
        if "slip" not in self._settings:
            return Value("number", 0), self._environment.kind.span
        given = self._settings["slip"]
        slip = self._checker.check(given, scope, "number")
        if isinstance(slip, Value) and not 0 <= slip.value <= 1:
            raise error(f"`slip` must be between 0 and 1, not {show(slip.value)}", given.span)
        return slip, given.span

    def _pushes(self, pushes: list[tree.Push]) -> np.ndarray:
        """Each cell's forced move, or -1."""
        pushed = np.full(self.map.solid.shape, -1, np.int8)
        for push in pushes:
            if push.direction.text not in MOVES:
                raise unknown("direction", push.direction, MOVES)
            way, cells = MOVES.index(push.direction.text), self.map.tiles(push.tiles.value)
            if (cells & (pushed >= 0) & (pushed != way)).any():
                raise error("one of these tiles already pushes another way", push.tiles.span)
            pushed[cells] = way
        return pushed

    def _move(self, ways: np.ndarray, blocks: tuple[tuple[str, Term], ...]) -> tuple[Update, ...]:
        """The updates that move the agent from each cell in that cell's way."""
        cells = self.map
        y, x = np.indices(ways.shape, np.int32)
        to_x = np.clip(x + _STEPS[ways, 0], 0, ways.shape[1] - 1)
        to_y = np.clip(y + _STEPS[ways, 1], 0, ways.shape[0] - 1)
        stopped = cells.solid[to_y, to_x]
        stopped |= (to_x != x) & cells.wall_right[y, np.minimum(x, to_x)]
        stopped |= (to_y != y) & cells.wall_below[np.minimum(y, to_y), x]
        blocked = junction(
            "|",
            *(junction("&", _here(cells.tiles(tiles)[to_y, to_x]), when) for tiles, when in blocks),
        )
        return tuple(
            Update(slot, choice(blocked, Slot("number", slot), _here(np.where(stopped, old, new))))
            for slot, (old, new) in enumerate(((x, to_x), (y, to_y)))
            if (old != new).any()
        )


def _here(table: Bools | np.ndarray, first_slot: int = 0) -> Term:
    """The table's entry for the agent's cell."""
    x, y = Slot("number", first_slot), Slot("number", first_slot + 1)
    return Lookup("truth" if table.dtype == np.bool_ else "number", table, operands=(y, x))


def tiles_mentioned(*roots: object) -> list[ex.Text]:
    return [node.tiles for node in walk(*roots) if isinstance(node, ex.At | tree.Push | tree.Block)]
