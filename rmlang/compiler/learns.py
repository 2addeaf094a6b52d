"""`learn` and `defaults` blocks to experiments."""

from collections.abc import Iterable, Mapping
from typing import Any

from rmlang.compiler.semantics.errors import Report, by_name, each, listed, suggestion, unknown
from rmlang.compiler.semantics.imports import Program
from rmlang.compiler.semantics.settings import choice_of, items_of, value_of
from rmlang.compiler.semantics.terms import show
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.diagnostics import RmlangError, did_you_mean, error
from rmlang.model.algorithm import Algorithm, Catalogue, Learn
from rmlang.model.machine import RewardMachine
from rmlang.model.settings import OWN_REWARDS, STANDARD
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree

_ELSEWHERE = frozendict(
    {
        "gamma": "set `discount` in the environment",
        "discount": "set it in the environment",
        "horizon": "set it in the environment",
        "episodes": "write `steps`",
        "seed": "`seeds` is a count of runs; `rmlang run --seed` sets the first seed",
    }
)
_OTHER_NAMES_OF_RATE = ("alpha", "learning_rate")
_PLUGIN = "register your own with `--plugin MODULE`, or in Python before loading the spec"


class LearnCompiler:
    def __init__(
        self, program: Program, checker: Checker, report: Report, catalogue: Catalogue
    ) -> None:
        self._program, self._checker, self._report = program, checker, report
        self._algorithms, self._methods = catalogue
        self._machines = list(dict.fromkeys(one.name.text for one in program.all(tree.Machine)))
        self._advice = list(dict.fromkeys(one.name.text for one in program.all(tree.Advice)))
        environment = checker.names.environment
        self._is_external = environment is not None and environment.kind.text == "gymnasium"

    def compile(self, machines: Mapping[str, RewardMachine]) -> list[Learn]:
        """`machines` lacks those that have errors."""
        report, learns = self._report, []
        hint = "give each block its own name, as in `learn second = qrm { … }`"
        blocks = by_name(self._program.all(tree.Learn), "the experiment", report, hint).values()
        lines = (line for one in self._program.all(tree.Defaults) for line in one.settings)
        defaults = by_name(lines, "setting", report)
        errors = len(report.errors)
        self._check_defaults(defaults.values(), [block.algorithm.text for block in blocks])
        are_sound = len(report.errors) == errors
        for block in blocks:
            with report.attempt():
                algorithm = self._algorithm(block.algorithm)
                values = self._values(block, algorithm, defaults)
                if are_sound:  # Or else a misspelt default would be reported as missing too.
                    learns.append(self._learn(block, algorithm, values, machines))
        return learns

    def _algorithm(self, name: ex.Name) -> Algorithm:
        if name.text not in self._algorithms:
            hint = suggestion(name.text, self._algorithms)
            raise error(f"unknown algorithm `{name.text}`", name.span, hint, [_PLUGIN])
        return self._algorithms[name.text]

    def _check_defaults(self, lines: Iterable[tree.Setting], used: list[str]) -> None:
        for line in lines:
            takers = sorted(self._takers(line.name.text), key=lambda one: one.name not in used)
            with self._report.attempt():
                if takers:
                    self._value(line, takers[0])
                elif all(name in self._algorithms for name in used):
                    raise self._unknown_setting(line.name, self._algorithms.values())

    def _values(
        self, block: tree.Learn, algorithm: Algorithm, defaults: Mapping[str, tree.Setting]
    ) -> dict[str, Any]:
        lines = {name: line for name, line in defaults.items() if _takes(algorithm, name)}
        lines |= by_name(block.settings, "setting", self._report)
        values = each(lambda line: self._value(line, algorithm), lines.values())
        return dict(zip(lines, values, strict=True))

    def _takers(self, name: str) -> list[Algorithm]:
        return [one for one in self._algorithms.values() if _takes(one, name)]

    def _value(self, line: tree.Setting, algorithm: Algorithm) -> object:
        name, given = line.name.text, line.value
        if not _takes(algorithm, name):
            raise self._unused_setting(line.name, algorithm)
        if name == "task":
            if ex.is_word(given, OWN_REWARDS) and not self._is_external:
                raise error("only a Gymnasium environment has rewards of its own", given.span)
            own = [OWN_REWARDS] if self._is_external else []
            return self._names(given, "machine", [*self._machines, *own], {"all": self._machines})
        setting = algorithm.settings[name]
        if setting.kind == "advice":
            return self._names(given, "advice", self._advice, {"all": self._advice, "none": []})
        if setting.kind == "inference":
            return choice_of(given, self._methods, self._checker, "inference method", [_PLUGIN])
        return value_of(name, setting, given, self._checker)

    def _unused_setting(self, name: ex.Name, algorithm: Algorithm) -> RmlangError:
        takers = sorted(one.name for one in self._takers(name.text))
        if not takers or name.text not in STANDARD:
            return self._unknown_setting(name, [algorithm])
        own = [one for one in algorithm.settings if one not in STANDARD]
        hint = f"its own settings are {listed(own)}" if own else f"it is for {listed(takers)}"
        return error(f"`{algorithm.name}` does not use `{name.text}`", name.span, hint)

    def _unknown_setting(self, name: ex.Name, algorithms: Iterable[Algorithm]) -> RmlangError:
        known = sorted({"task"}.union(*(one.settings for one in algorithms)))
        hint = _ELSEWHERE.get(name.text)
        if name.text in _OTHER_NAMES_OF_RATE and "rate" in known:
            hint = "write `rate`"
        if hint or did_you_mean(name.text, known):
            message = f"unknown setting `{name.text}`"
            return error(message, name.span, hint or did_you_mean(name.text, known))
        return unknown("setting", name, known)

    def _names(
        self, given: ex.Expression, what: str, known: list[str], groups: Mapping[str, list[str]]
    ) -> tuple[str, ...]:
        names: list[str] = []
        for item in items_of(given):
            word = choice_of(item, [*known, *groups], self._checker, what)
            names += [word] if word in known else groups[word]
        return tuple(dict.fromkeys(names))

    def _learn(
        self,
        block: tree.Learn,
        algorithm: Algorithm,
        written: dict[str, Any],
        machines: Mapping[str, RewardMachine],
    ) -> Learn:
        span = block.algorithm.span
        tasks = written.pop("task", None) or self._only_task(block)
        if "advice" in algorithm.settings and algorithm.settings["advice"].default == "all":
            written.setdefault("advice", tuple(self._advice))
        settings = algorithm.settings_from(written, span=span)
        if OWN_REWARDS in tasks and algorithm.sees_machine(settings):
            raise error(
                f"`{algorithm.name}` needs a machine, and the environment's own rewards have none",
                span,
                "use `jirp`, which learns a machine, or `qlearning` with `memory = none`",
            )
        if algorithm.infers and settings.noise == 0 and "noise" not in written:
            for task in tasks:
                if task in machines:
                    _refuse_noise(block, algorithm, machines[task])
        name, given = block.name, frozendict(written)
        return Learn(name.text, algorithm.name, tasks, settings, name.span, given, algorithm.infers)

    def _only_task(self, block: tree.Learn) -> tuple[str, ...]:
        if len(self._machines) == 1:
            return tuple(self._machines)
        if self._machines:
            hint = f"write `task = {self._machines[0]}`, a list of machines, or `task = all`"
            raise error("there are several machines, so this needs a `task`", block.name.span, hint)
        hint = "declare a `machine`" + ", or write `task = environment`" * self._is_external
        raise error("there is no task to learn", block.name.span, hint)


def _takes(algorithm: Algorithm, name: str) -> bool:
    return name == "task" or name in algorithm.settings


def _refuse_noise(block: tree.Learn, algorithm: Algorithm, machine: RewardMachine) -> None:
    if machine.spread > 0:
        is_bounded = all(reward.is_bounded for row in machine.rewards for reward in row)
        fix = f"add `noise = {show(machine.spread)}`"
        if "noise" not in algorithm.settings or not is_bounded:
            fix = "use `srmi`; without `paper`, `prove` or `inference` it works out the noise"
        raise error(
            f"`{algorithm.name}` needs exact rewards here, but those of `{machine.name}` are noisy",
            block.algorithm.span,
            fix,
        )
