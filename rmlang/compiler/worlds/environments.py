"""An `environment` block and the labels, checked and lowered."""

from collections.abc import Mapping
from functools import partial
from math import prod

import numpy as np

from rmlang import limits
from rmlang.compiler.semantics.errors import Report, by_name, each, unknown
from rmlang.compiler.semantics.imports import Program
from rmlang.compiler.semantics.names import MOVES, Scope
from rmlang.compiler.semantics.settings import value_of
from rmlang.compiler.semantics.terms import TRUE, Slot, Term, Value, junction
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.compiler.semantics.variables import check_updates, declare, slots
from rmlang.compiler.worlds import grids
from rmlang.compiler.worlds.dynamics import Branch, Codes, Dynamics, Rule, Space, Stage
from rmlang.compiler.worlds.reachability import too_many_states
from rmlang.compiler.worlds.tabulation import World
from rmlang.diagnostics import Diagnostic, Span, did_you_mean, error, warning
from rmlang.model.external import EnvironmentObject, GymDeclaration
from rmlang.model.settings import ENVIRONMENT
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree
lazy from rmlang.compiler.worlds.gymnasium import declare_gymnasium, declare_object, gymnasium_scope

_DISCOUNT = 0.95
_HORIZON = 1000
_SETTINGS = frozendict({"grid": grids.SETTINGS, "mdp": (), "gymnasium": ("id",)})
_ELSEWHERE = frozendict(
    {
        "gamma": "write `discount`",
        "reward": "a machine pays the rewards, as in `a -> b on goal reward 1`",
    }
)
_STATEMENTS = frozendict(
    {
        tree.Var: ("var", ("grid", "mdp")),
        tree.Action: ("action", ("grid", "mdp")),
        tree.End: ("end", ("grid", "mdp")),
        tree.Push: ("push", ("grid",)),
        tree.Block: ("block", ("grid",)),
        tree.Option: ("option", ("gymnasium",)),
    }
)


class EnvironmentCompiler:
    def __init__(self, environment: tree.Environment, program: Program, checker: Checker) -> None:
        self.warnings: list[Diagnostic] = []
        self._environment, self._program, self._checker = environment, program, checker
        self._kind = environment.kind.text
        self._report = Report()

    def compile(self) -> World | GymDeclaration:
        if self._kind not in _SETTINGS:
            raise unknown("kind of environment", self._environment.kind, _SETTINGS)
        report, settings = self._report, self._settings()
        report.finish()
        numbers: dict[str, float] = {}
        for name in ENVIRONMENT:
            with report.attempt():
                if name in settings:
                    numbers[name] = value_of(name, ENVIRONMENT[name], settings[name], self._checker)
        discount, horizon = numbers.get("discount", _DISCOUNT), int(numbers.get("horizon", 0))
        result: World | GymDeclaration
        with report.attempt():
            if self._kind == "gymnasium":
                labels = self._labels(gymnasium_scope(self._checker))
                result = declare_gymnasium(
                    self._environment, settings, labels, discount, horizon or None, self._checker
                )
            else:
                result = self._world(settings, discount, horizon or _HORIZON)
        report.finish()
        return result

    def compile_object(self, handed: EnvironmentObject) -> GymDeclaration:
        labels = {}
        if handed.has_labelling_function:
            for defined in (one for one in self._checker.names.labels.values() if one.value):
                raise error("with a labelling function, a label is only a name", defined.span)
        else:
            labels = self._labels(gymnasium_scope(self._checker))
            self._report.finish()
        return declare_object(handed, labels, handed.discount or _DISCOUNT, self._checker)

    def _settings(self) -> dict[str, ex.Expression]:
        known = (*_SETTINGS[self._kind], "discount", "horizon")
        for item in self._environment.items:
            with self._report.attempt():
                if isinstance(item, tree.Setting):
                    word, span = item.name.text, item.name.span
                    kinds = tuple(kind for kind, names in _SETTINGS.items() if word in names)
                    if word in _ELSEWHERE:
                        raise error(f"unknown setting `{word}`", span, _ELSEWHERE[word])
                    if word not in known and not kinds:
                        if self._kind == "gymnasium" and not did_you_mean(word, known):
                            hint = f"to pass it to the environment, write `option {word} = …`"
                            raise error(f"unknown setting `{word}`", span, hint)
                        raise unknown("setting", item.name, known)
                else:
                    (word, kinds), span = _STATEMENTS[type(item)], item.span
                if kinds and self._kind not in kinds:
                    homes = " or ".join(f"`environment {kind}`" for kind in kinds)
                    raise error(f"`{word}` belongs in {homes}, not in `{self._kind}`", span)
        given = by_name(self._all(tree.Setting), "setting", self._report)
        return {name: setting.value for name, setting in given.items()}

    def _all[Item](self, kind: type[Item]) -> list[Item]:
        return [item for item in self._environment.items if isinstance(item, kind)]

    def _labels(self, scope: Scope) -> dict[str, Term]:
        declared = self._checker.names.labels
        scope.labels = {name: label.value for name, label in declared.items() if label.value}
        if scope.before:
            scope.before.labels = scope.labels
        labels = {}
        for name, label in declared.items():
            with self._report.attempt():
                if label.value is None:
                    hint = f"with an environment, say when it holds: `{name} = …`"
                    raise error(f"the label `{name}` has no definition", label.span, hint)
                labels[name] = self._checker.check(label.value, scope, "truth")
        return labels

    def _world(self, settings: Mapping[str, ex.Expression], discount: float, horizon: int) -> World:
        environment, checker, report = self._environment, self._checker, self._report
        span = environment.kind.span
        grid = None
        if self._kind == "grid":
            grid = grids.Grid(environment, settings, self._program, checker)
            with report.attempt():
                self._check_tiles(grid)
        position = grid.domains if grid else ()
        taken = {"action": "the action of a step"} | {one.name: "a coordinate" for one in position}
        domains = (*position, *declare(self._all(tree.Var), checker, taken))
        space = Space(domains)
        scope = Scope("the environment", slots(domains), at=grid.at if grid else None)

        written = [name.text for action in self._all(tree.Action) for name in action.names]
        names = tuple(dict.fromkeys([*(MOVES if grid else ()), *written]))
        if not names:
            hint = "add one, such as `action wait { nothing }`"
            raise error("this environment has no actions", span, hint)
        labels = self._labels(_step_scope(space, names, grid))
        with report.attempt():
            conditions = (end.condition for end in self._all(tree.End))
            end = junction("|", *each(lambda one: checker.check(one, scope, "truth"), conditions))
        with report.attempt():
            moves, carried = grid.stages(scope) if grid else ({}, ())
        rules: dict[str, Stage] = dict.fromkeys(names, ())
        for action in self._all(tree.Action):
            with report.attempt():
                rule = self._rule(action, space, scope, grid)
                for name in dict.fromkeys(name.text for name in action.names):
                    rules[name] += (rule,)
        report.finish()

        actions = {}
        for name, own in rules.items():
            stages = (moves[name], own) if name in moves else (own, carried)
            actions[name] = tuple(filter(None, stages))
        dynamics = Dynamics(space, _starts(space, grid, span), actions, end, span)
        return World(dynamics, labels, discount, horizon, grid.map.layout() if grid else None)

    def _check_tiles(self, grid: grids.Grid) -> None:
        program = self._program
        users = (*program.all(tree.Def), *program.all(tree.Labels), self._environment)
        mentions = grids.tiles_mentioned(users)
        grid.map.check("".join(tiles.value for tiles in mentions))
        self.warnings += [*grid.words_for_tiles(mentions), *grid.misspelt_moves()]
        self.warnings += [
            warning(f"the map has no tile `{tile}`", tiles.span)
            for tiles in grids.tiles_mentioned(self._environment)
            for tile in tiles.value
            if not grid.map.tiles(tile).any()
        ]

    def _rule(
        self, action: tree.Action, space: Space, scope: Scope, grid: grids.Grid | None
    ) -> Rule:
        checker = self._checker
        last = action.guard or action.names[-1]
        header = Span(action.span.source, action.span.start, last.span.end)

        def lower(branch: tree.Branch) -> Branch:
            chance: Term = Value("number", 1)
            if branch.probability:
                chance = checker.check(branch.probability, scope, "number")
            elif len(action.branches) > 1:
                hint = "give each outcome one, as in `0.5: …`; updates of one outcome take commas"
                raise error("this outcome has no probability", branch.span, hint)
            updates = check_updates(branch.updates, space.domains, scope, checker)
            jumps = grid and any(update.slot < len(grid.domains) for update in updates)
            return Branch(chance, updates, branch.span, grid.in_wall() if grid and jumps else None)

        guard: Term = TRUE
        with self._report.attempt():
            guard = checker.check(action.guard, scope, "truth") if action.guard else TRUE
        branches = action.branches or (tree.Branch(None, (), span=header),)
        unweighted = [branch for branch in branches if branch.probability is None]
        if len(unweighted) == len(branches) > 1:
            hint = "join updates with commas; they all read the values before the step"
            raise error("these updates stand in separate statements", branches[1].span, hint)
        return Rule(guard, each(lower, branches), header)


def _step_scope(space: Space, actions: tuple[str, ...], grid: grids.Grid | None) -> Scope:
    count = len(space.domains)
    at_before = partial(grid.at, first_slot=count) if grid else None
    before = Scope("`old(…)`", slots(space.domains, count), at=at_before)
    names = {**slots(space.domains), "action": Slot(actions, 2 * count)}
    return Scope("a label", names, before, at=grid.at if grid else None)


def _starts(space: Space, grid: grids.Grid | None, span: Span) -> Codes:
    codes = np.flatnonzero(grid.map.tiles(grid.legend.start)) if grid else np.zeros(1, np.int64)
    variables = list(zip(space.domains, space.strides, strict=True))[
        len(grid.domains) if grid else 0 :
    ]
    if (
        len(codes) * prod(one.size for one, _ in variables if one.initial is None)
        > limits.WORLD_STATES
    ):
        raise too_many_states(span)
    codes = codes.astype(space.dtype)
    for domain, stride in variables:
        digits = np.arange(domain.size) if domain.initial is None else [domain.initial - domain.low]
        codes = np.add.outer(np.array(digits, space.dtype) * stride, codes).ravel()
    return codes
