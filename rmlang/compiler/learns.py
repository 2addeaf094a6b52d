"""`learn` and `defaults` blocks to experiments."""

from collections.abc import Iterable, Mapping
from typing import Any

from rmlang.compiler.semantics.errors import Report, by_name, listed, unknown
from rmlang.compiler.semantics.imports import Program
from rmlang.compiler.semantics.settings import NUMERIC, choice_of, number_of
from rmlang.compiler.semantics.terms import show
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.diagnostics import Diagnostic, Span, error
from rmlang.model.machine import RewardMachine
from rmlang.model.settings import (
    GIVEN_THE_MACHINE,
    NEEDS_NOISE,
    OWN_REWARDS,
    SETTINGS_OF,
    WITHOUT_PLANNING,
    Learn,
    Settings,
)
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree

_KNOWN = sorted({"task"}.union(*SETTINGS_OF.values()))
_MEMORIES = ("machine", "labels", "none")
_ELSEWHERE = frozendict(
    {
        "alpha": "write `rate`",
        "learning_rate": "write `rate`",
        "gamma": "set `discount` in the environment",
        "discount": "set it in the environment",
        "horizon": "set it in the environment",
        "episodes": "write `steps`",
        "seed": "`seeds` is a count of runs; `rmlang run --seed` sets the first seed",
    }
)


class LearnCompiler:
    def __init__(self, program: Program, checker: Checker, report: Report) -> None:
        self._program, self._checker, self._report = program, checker, report
        self._machines = list(dict.fromkeys(one.name.text for one in program.all(tree.Machine)))
        self._advice = list(dict.fromkeys(one.name.text for one in program.all(tree.Advice)))
        environment = checker.names.environment
        self._is_external = environment is not None and environment.kind.text == "gymnasium"

    def compile(self, machines: Mapping[str, RewardMachine]) -> list[Learn]:
        """`machines` lacks those that have errors."""
        report, learns = self._report, []
        defaults = self._values(s for one in self._program.all(tree.Defaults) for s in one.settings)
        hint = "give each block its own name, as in `learn second = qrm { … }`"
        for block in by_name(
            self._program.all(tree.Learn), "the experiment", report, hint
        ).values():
            with report.attempt():
                values = self._merged(block, defaults)
                if None not in values.values():
                    learns.append(self._learn(block, values, machines))
        return learns

    def _values(self, settings: Iterable[tree.Setting]) -> dict[str, Any]:
        """A setting that has an error gets the value None."""
        values: dict[str, Any] = {}
        for name, setting in by_name(settings, "setting", self._report).items():
            values[name] = None
            with self._report.attempt():
                values[name] = self._value(setting)
        return values

    def _value(self, setting: tree.Setting) -> object:
        name, given, checker = setting.name.text, setting.value, self._checker
        if name in _ELSEWHERE:
            raise error(f"unknown setting `{name}`", setting.name.span, _ELSEWHERE[name])
        if name not in _KNOWN:
            raise unknown("setting", setting.name, _KNOWN)
        if name == "task":
            if ex.is_word(given, OWN_REWARDS) and not self._is_external:
                raise error("only a Gymnasium environment has rewards of its own", given.span)
            own = [OWN_REWARDS] if self._is_external else []
            return self._names(given, "machine", [*self._machines, *own], {"all": self._machines})
        if name == "advice":
            return self._names(given, "advice", self._advice, {"all": self._advice, "none": []})
        if name == "memory":
            return choice_of(given, _MEMORIES, checker, "memory")
        if name in NUMERIC:
            return number_of(name, given, checker)
        return checker.constant(given, "truth")

    def _names(
        self, given: ex.Expression, what: str, known: list[str], groups: Mapping[str, list[str]]
    ) -> tuple[str, ...]:
        names: list[str] = []
        for item in given.items if isinstance(given, ex.Listing) else (given,):
            word = choice_of(item, [*known, *groups], self._checker, what)
            names += [word] if word in known else groups[word]
        return tuple(dict.fromkeys(names))

    def _merged(self, block: tree.Learn, defaults: Mapping[str, Any]) -> dict[str, Any]:
        algorithm = block.algorithm.text
        own = self._values(block.settings)
        if algorithm not in SETTINGS_OF:
            raise unknown("algorithm", block.algorithm, SETTINGS_OF)
        usable = SETTINGS_OF[algorithm] | {"task"}
        for setting in block.settings:
            name = setting.name.text
            if name in _KNOWN and name not in usable:
                users = listed(one for one, names in SETTINGS_OF.items() if name in names)
                message = f"`{algorithm}` does not use `{name}`"
                self._report.add(Diagnostic(message, setting.name.span, f"it is for {users}"))
                own[name] = None
        inherited = {n: value for n, value in defaults.items() if n in usable or n not in _KNOWN}
        return inherited | own

    def _learn(
        self, block: tree.Learn, values: dict[str, Any], machines: Mapping[str, RewardMachine]
    ) -> Learn:
        algorithm, span = block.algorithm.text, block.algorithm.span
        tasks = values.pop("task", None) or self._only_task(block)
        if algorithm == "advisorl":
            values.setdefault("advice", tuple(self._advice))
        if algorithm in NEEDS_NOISE and "noise" not in values:
            hint = "give the full width of the reward noise, as in `noise = 0.2`"
            raise error(f"`{algorithm}` needs `noise`", span, hint)
        if algorithm == "qrm":
            values["plan"] = _plans(values, span)
        settings = Settings(**values)
        is_given = algorithm in GIVEN_THE_MACHINE
        if OWN_REWARDS in tasks and is_given and settings.memory == "machine":
            hint = "use `jirp`, which learns a machine, or `qlearning` with `memory = none`"
            message = f"`{algorithm}` needs a machine, and the environment's own rewards have none"
            raise error(message, span, hint)
        if not is_given and "noise" not in values:
            for task in tasks:
                if task in machines:
                    _refuse_noise(block, machines[task])
        return Learn(block.name.text, algorithm, tasks, settings, block.name.span)

    def _only_task(self, block: tree.Learn) -> tuple[str, ...]:
        if len(self._machines) == 1:
            return tuple(self._machines)
        if self._machines:
            hint = f"write `task = {self._machines[0]}`, a list of machines, or `task = all`"
            raise error("there are several machines, so this needs a `task`", block.name.span, hint)
        hint = "declare a `machine`" + ", or write `task = environment`" * self._is_external
        raise error("there is no task to learn", block.name.span, hint)


def _plans(values: Mapping[str, Any], span: Span) -> bool:
    """A block that tunes Q-learning asks for Q-learning."""
    against = [name for name in WITHOUT_PLANNING if values.get(name)]
    if against and values.get("plan"):
        message = f"`{against[0]}` is for `qrm` without planning, and `plan = true` is set"
        raise error(message, span, "leave one of them out")
    return bool(values.get("plan", not against and "shaping" not in values))


def _refuse_noise(block: tree.Learn, machine: RewardMachine) -> None:
    width = max(reward.width for row in machine.rewards for reward in set(row))
    if width > 0:
        algorithm = block.algorithm.text
        fix = "add" if "noise" in SETTINGS_OF[algorithm] else "use `srmi`, with"
        message = f"`{algorithm}` needs exact rewards here, but those of `{machine.name}` are noisy"
        raise error(message, block.algorithm.span, f"{fix} `noise = {show(width)}`")
