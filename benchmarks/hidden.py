"""Steps to solve a task whose machine is hidden: JIRP, SRMI and AdvisoRL."""

import itertools
from collections.abc import Iterator

import rmlang
from benchmarks import tasks
from benchmarks.harness import EXAMPLES, Figure
from benchmarks.trials import example, median, runs, steps_figure

LADDER = {
    "the last goal": "regex { .* D }",
    "the first goal": "ltl { F A }",
    "two goals": "ltl { F(A & F B) }",
    "three goals": "ltl { F(A & F(B & F C)) }",
    "the whole sequence": "ltl { F(A & F(B & F(C & F D))) }",
}


def measure() -> list[Figure]:
    return [*_jirp(), *_srmi(), *_advisorl()]


def _jirp() -> Iterator[Figure]:
    for name, most in [("deliver", 20_000), ("patrol", 25_000)]:
        firm, slippery = example(f"office/{name}.rm"), example(f"office/{name}.rm", slippery=0.1)
        what = f"`jirp`, Office {name}"
        yield steps_figure(what, runs(firm, "jirp", steps=500_000), most)
        yield steps_figure(f"{what} with slip", runs(slippery, "jirp", steps=500_000))
        published = runs(firm, "jirp", steps=500_000, paper=True)
        yield steps_figure(f"{what}, `paper = true`", published, 500_000)
    yield steps_figure("`jirp`, shop", runs(example("shop.rm"), "jirp"))
    five = runs(rmlang.loads(tasks.office() + tasks.sequence(100, tasks.OFFICE_GOALS, 5)), "jirp")
    yield steps_figure("`jirp`, 5 Office goals", five)
    slowest = max(run.seconds for run in five)
    yield Figure("The slowest of those runs, in all", f"{slowest:.1f} s", "5 s", slowest < 5)


def _srmi() -> Iterator[Figure]:
    mining = runs(example("mining.rm"), "srmi")
    yield steps_figure("`srmi`, mining", mining, 30_000)
    naive = runs(example("mining.rm"), "averaging", noise=0.4, steps=300_000)
    figure = steps_figure("`averaging`, mining", naive, None)
    yield figure._replace(target="more than `srmi`", met=median(naive) > median(mining))
    overlapping = runs(example("mining.rm", spread=1.5), "srmi")
    yield steps_figure("`srmi`, mining with `spread = 1.5`", overlapping)
    exact = example("mining.rm", spread=0)
    jirp = runs(exact, "jirp", steps=300_000)
    yield steps_figure("`jirp`, mining with `spread = 0`", jirp)
    yield steps_figure("`srmi`, mining with `spread = 0`", runs(exact, "srmi"), 1.25 * median(jirp))
    yield steps_figure("`srmi`, harvest", runs(example("harvest.rm"), "srmi"), 10_000)


def _advisorl() -> Iterator[Figure]:
    patrol, seeds = example("office/patrol.rm"), range(30)
    unadvised = runs(patrol, "jirp", seeds)
    yield steps_figure("Office patrol without advice", unadvised)
    yield steps_figure("`advised`", runs(patrol, "advised", seeds), median(unadvised) / 2)
    misled = runs(patrol, "misled", seeds)
    yield steps_figure("`misled`", misled)
    dropped = sum("needs_coffee" in run.dropped_advice for run in misled)
    yield Figure("`misled` drops `needs_coffee`", f"{dropped}/30", "30/30", dropped == 30)

    medians = [median(unadvised)]
    for what, advice in LADDER.items():
        text = f'import "patrol.rm"\nadvice rung = {advice}'
        spec = rmlang.loads(text, name=str(EXAMPLES / "office/ladder.rm"))
        rung = runs(spec, "advisorl", seeds, advice=("rung",), steps=100_000)
        yield steps_figure(f"Advice on {what}", rung)
        medians.append(median(rung))
    del medians[1]  # The last goal alone is not part of the growing prefix.
    falls = all(more <= less for less, more in itertools.pairwise(medians))
    yield Figure("A longer prefix of the goals helps more", str(falls).lower(), "true", falls)
