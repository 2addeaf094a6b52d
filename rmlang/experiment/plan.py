"""From a spec and what the user asks for, to jobs."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from rmlang import limits
from rmlang.diagnostics import RmlangError, Source, did_you_mean, error
from rmlang.experiment.job import Job
from rmlang.experiment.loading import load_stored, loads, reload
from rmlang.model.results import Run
from rmlang.model.settings import SETTINGS_OF, WITHOUT_PLANNING, Learn, Settings
from rmlang.model.spec import Constant, Spec

_SWEPT_SETTINGS = sorted(frozenset().union(*SETTINGS_OF.values()) - {"seeds", "advice"})
_INSTEAD_OF_SWEEPING = frozendict(
    {
        "seed": "`--seeds N` runs N seeds, counting up from `--seed FIRST`",
        "seeds": "`--seeds N` runs N seeds, counting up from `--seed FIRST`",
        "discount": "declare `const gamma = 0.9`, write `discount = gamma`, and sweep `gamma`",
        "task": "list the tasks in the `learn` block, or write `task = all`",
        "advice": "write a `learn` block for each choice of advice",
    }
)


@dataclass(frozen=True)
class Plan:
    """All that decides an experiment's results, besides the spec's text. It is stored as JSON."""

    set: Mapping[str, Constant] = field(default_factory=dict)
    only: Sequence[str] = ()
    steps: int | None = None
    seeds: int | None = None
    seed: int = 0
    sweep: Mapping[str, Sequence[Constant]] = field(default_factory=dict)
    save_traces: bool = False


class Variants:
    """A spec with other values for its constants. Each is compiled once, when it is needed."""

    def __init__(
        self, sources: Sequence[Source], set: Mapping[str, Constant], base: Spec | None = None
    ) -> None:
        self.sources = list(sources)
        self._set = set
        self._specs: dict[tuple[tuple[str, Constant], ...], Spec] = {(): base} if base else {}

    @classmethod
    def of(cls, spec: Spec) -> Variants:
        return cls([spec.source, *spec.included], spec.overrides, spec)

    @property
    def base(self) -> Spec:
        if () not in self._specs:
            self._specs[()] = load_stored(self.sources[0], self.sources[1:], self._set)
        return self._specs[()]

    def at(self, point: Mapping[str, Constant]) -> Spec:
        """Names in `point` that are not constants are passed over."""
        changes = self._constants_in(point)
        key = tuple(changes.items())
        if key not in self._specs:
            at_hand = replace(self.base, included=tuple(self.sources[1:]))
            spec = reload(at_hand, changes)
            # "0.10" and 0.1 are one point.
            as_read = tuple((name, spec.constants[name]) for name in changes)
            self._specs[key] = self._specs.setdefault(as_read, spec)
        return self._specs[key]

    def fetch(self, point: Mapping[str, Constant]) -> Spec:
        """As `at`, but a constant may name a map that has not been read yet."""
        try:
            return self.at(point)
        except RmlangError:
            changes = self._constants_in(point)
            if not any(isinstance(self.base.constants[name], str) for name in changes):
                raise
        spec = loads(self.sources[0].text, {**self._set, **changes}, self.sources[0].name)
        known = {source.name for source in self.sources}
        self.sources += [source for source in spec.included if source.name not in known]
        return self.at(point)

    def __call__(self, run: Run) -> Spec | None:
        """For pictures, which results can do without: the environment may need a plugin."""
        try:
            return self.at(run.sweep)
        except RmlangError:
            return None

    def _constants_in(self, point: Mapping[str, Constant]) -> dict[str, Constant]:
        return {name: value for name, value in point.items() if name in self.base.constants}


def settle(plan: Plan, variants: Variants) -> Plan:
    """The plan with its names checked, and each swept value read from its text."""
    spec = variants.base
    for name, least in ("steps", 1), ("seeds", 1), ("seed", 0):
        if (value := getattr(plan, name)) is not None:
            plan = replace(plan, **{name: whole(name, value, least)})  # type: ignore[arg-type]
    plan = replace(plan, only=[_composed(name) for name in plan.only])
    learns = _chosen(spec, plan.only)
    _refuse_if_too_many(math.prod(map(len, plan.sweep.values())))
    sweep = {}
    for written, values in plan.sweep.items():
        name = _composed(written)
        if not values:
            raise error(f"the sweep of `{name}` has no values")
        if name in spec.constants:
            # With the other names at their first values, this point is compiled in any case.
            first = {_composed(n): each[0] for n, each in plan.sweep.items() if each}
            read = [variants.fetch(first | {name: value}).constants[name] for value in values]
        elif name == "steps" and plan.steps:
            raise error("`steps` is both given and swept")
        else:
            read = [_setting(name, value, learns, spec) for value in values]
        sweep[name] = list(dict.fromkeys(read))
    return replace(plan, sweep=sweep)


def whole(name: str, value: Any, least: int) -> int:
    most, is_number = limits.WHOLE_NUMBER - 1, isinstance(value, Real)
    if is_number and least <= value <= most and value == int(value):
        return int(value)
    hint = "`seeds` says how many seeds to run, and `seed` the first of them"
    raise error(
        f"`{name}` must be a whole number, at least {least} and at most {most:,}, "
        f"not {value!r:.40}",
        help=hint if name.startswith("seed") and not is_number else None,
    )


def jobs_for(plan: Plan, variants: Variants) -> list[Job]:
    """In the order of sweep point, learn block, seed and task."""
    jobs: list[Job] = []
    for spec, learn, point in _experiments(plan, variants):
        _refuse_if_too_many(len(jobs) + learn.settings.seeds * len(learn.tasks))
        together = [learn.tasks] if learn.algorithm == "qrm" else [(one,) for one in learn.tasks]
        for seed in range(plan.seed, plan.seed + learn.settings.seeds):
            jobs += [Job(spec, learn, tasks, seed, point, plan.save_traces) for tasks in together]
    return jobs


def _experiments(
    plan: Plan, variants: Variants
) -> Iterator[tuple[Spec, Learn, dict[str, Constant]]]:
    """A block that does not take a swept setting is run once, not once for each value."""
    seen = set()
    for values in itertools.product(*plan.sweep.values()):
        full = dict(zip(plan.sweep, values, strict=True))
        spec = variants.fetch(full)
        for learn in _chosen(spec, plan.only):
            takes = SETTINGS_OF[learn.algorithm]
            point = {n: v for n, v in full.items() if n in spec.constants or n in takes}
            if (key := (learn.name, *point.items())) in seen:
                continue
            seen.add(key)
            changes = {name: n for name in ("steps", "seeds") if (n := getattr(plan, name))}
            changes |= {name: value for name, value in point.items() if name not in spec.constants}
            settings = replace(learn.settings, **changes)
            if "plan" in takes:
                settings = replace(settings, plan=_plans(settings, changes))
            yield spec, replace(learn, settings=settings), point


def _plans(settings: Settings, swept: Mapping[str, object]) -> bool:
    """All points of a sweep of `rate` or `shaping` must be one learner."""
    against = [
        name
        for name in WITHOUT_PLANNING
        if getattr(settings, name) or (name == "shaping" and name in swept)
    ]
    if against and swept.get("plan"):
        raise error(
            f"cannot sweep `plan` over `true`: `{against[0]}` is for `qrm` without planning",
            help="give the learner that plans a `learn` block of its own",
        )
    return settings.plan and not against


def _chosen(spec: Spec, only: Sequence[str]) -> list[Learn]:
    if not spec.learns:
        raise error(
            f"{spec.source.name} has no `learn` block, so there is nothing to run",
            notes=["the `learn` blocks of imported files do not count"] if spec.included else [],
            help="add `learn qrm {}` to train with the machine given, or `learn jirp {}` to learn "
            "it too; `rmlang check` analyses a spec without training",
        )
    names = [learn.name for learn in spec.learns]
    for name in only:
        if name not in names:
            hint = did_you_mean(name, names) or f"it has: {', '.join(names)}"
            raise error(f"{spec.source.name} has no `learn` block named `{name}`", help=hint)
    return [learn for learn in spec.learns if not only or learn.name in only]


def _setting(name: str, value: object, learns: Iterable[Learn], spec: Spec) -> Constant:
    """The value as a `learn` block would read it, so that the same rules hold."""
    if name not in _SWEPT_SETTINGS:
        names = [*spec.constants, *_SWEPT_SETTINGS]
        declare = "to sweep anything else, declare a `const`, use it in that place, and sweep it"
        raise error(
            f"cannot sweep `{name}`",
            notes=[f"these can be swept: {', '.join(names)}"],
            help=_INSTEAD_OF_SWEEPING.get(name) or did_you_mean(name, names) or declare,
        )
    if not any(name in SETTINGS_OF[learn.algorithm] for learn in learns):
        raise error(f"cannot sweep `{name}`: no `learn` block here takes that setting")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    refusal = f"cannot sweep `{name}` over `{text:.80}`"
    if not re.fullmatch(r"[\w.+-]+", text):
        raise error(f"{refusal}: write one number or word")
    algorithm = next(one for one, takes in SETTINGS_OF.items() if name in takes)
    try:
        trial = loads(
            f"labels {{ _ }}; machine _m {{ start _s }}; learn {algorithm} {{ {name} = {text} }}"
        )
    except RmlangError as failure:
        first = failure.diagnostics[0]
        raise error(f"{refusal}: {first.message}", help=first.help) from None
    read: Constant = getattr(trial.learns[0].settings, name)
    return read


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _refuse_if_too_many(runs: int) -> None:
    if runs > limits.RUNS:
        raise error(f"this experiment has more runs than the limit of {limits.RUNS:,}")
