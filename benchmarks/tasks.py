"""Generated tasks, as spec texts: goals on the Office and on Craft-like maps.

Generator seeds below 100 are for tuning. Reported figures use seeds from 100 on.
"""

import itertools
import random
import string
from collections.abc import Iterable, Sequence

from benchmarks.harness import EXAMPLES

OFFICE_GOALS = ("A", "B", "C", "D", "coffee", "mail", "office")


def office(horizon: int = 1000) -> str:
    text = (EXAMPLES / "office/world.rm").read_text(encoding="utf-8")
    return text.replace("horizon = 1000", f"horizon = {horizon}")


def grid(rows: Iterable[Sequence[str]], tiles: str, slip: float = 0, horizon: int = 1000) -> str:
    """A grid whose labels are named after its tiles."""
    picture = "\n".join("    " + "".join(row) for row in rows)
    labels = "\n".join(f'  {tile} = at "{tile}"' for tile in tiles)
    return (
        f'environment grid {{\n  map = """\n{picture}\n  """\n  slip = {slip}\n'
        f"  horizon = {horizon}\n}}\n\nlabels {{\n{labels}\n}}\n"
    )


def walled(size: int) -> list[list[str]]:
    """An empty square room, with the start in its middle."""
    inside = range(1, size - 1)
    rows = [["." if x in inside and y in inside else "#" for x in range(size)] for y in range(size)]
    rows[size // 2][size // 2] = "@"
    return rows


def craft(seed: int, size: int = 41, kinds: int = 8, slip: float = 0) -> str:
    """An open field with two to five tiles of each kind, named `a`, `b`, …"""
    chance, rows = random.Random(seed), walled(size)
    free = [(x, y) for y in range(size) for x in range(size) if rows[y][x] == "."]
    chance.shuffle(free)
    tiles = string.ascii_lowercase[:kinds]
    for tile in tiles:
        for _ in range(chance.randint(2, 5)):
            x, y = free.pop()
            rows[y][x] = tile
    return grid(rows, tiles, slip)


def machine(transitions: Iterable[tuple[str, str, str]], hazard: str | None = None) -> str:
    """From (source, label, target), starting at the first source. Entering `done` pays 1."""
    transitions = list(transitions)
    lines = [f"start {transitions[0][0]}", "final done" + ", broken" * bool(hazard), ""]
    for source, label, target in transitions:
        lines.append(f"{source} -> {target} on {label}" + " reward 1" * (target == "done"))
    if hazard:
        lines.append(f"any -> broken on {hazard}")
    return "\nmachine task {\n" + "".join(f"  {line}".rstrip() + "\n" for line in lines) + "}\n"


def chain(labels: Sequence[str], first: str, last: str, prefix: str) -> list[tuple[str, str, str]]:
    states = [first, *(f"{prefix}{number}" for number in range(1, len(labels))), last]
    return list(zip(states, labels, states[1:], strict=False))


def sequence(
    seed: int, goals: Sequence[str], length: int, hazard: str | None = None, repeats: bool = False
) -> str:
    """Goals in order. One may come again later, and with `repeats` one comes twice in a row."""
    chance, order = random.Random(seed), []
    while len(order) < length:
        order.append(chance.choice([goal for goal in goals if [goal] != order[-1:]]))
    if repeats:
        at = chance.randrange(1, length)
        order[at] = order[at - 1]
    return machine(chain(order, "s0", "done", "s"), hazard)


def any_order(seed: int, goals: Sequence[str], count: int, hazard: str | None = None) -> str:
    """Some goals in any order, and then one more."""
    *wanted, last = random.Random(seed).sample(goals, count + 1)
    subsets = [one for size in range(count + 1) for one in itertools.combinations(wanted, size)]
    names = {frozenset(subset): "_".join(["got", *subset]) for subset in subsets}
    steps = [
        (name, goal, names[had | {goal}])
        for had, name in names.items()
        for goal in wanted
        if goal not in had
    ]
    return machine([*steps, (names[frozenset(wanted)], last, "done")], hazard)


def branching(seed: int, goals: Sequence[str], hazard: str | None = None) -> str:
    """Seven states and the final one: either of two ways of three goals, and then two more."""
    a, b, c, d, e, f, g = random.Random(seed).sample(goals, 7)
    ways = chain([a, b, c], "s0", "joined", "left") + chain([d, e, c], "s0", "joined", "right")
    return machine(ways + chain([f, g], "joined", "done", "tail"), hazard)


def wide_mining(seed: int) -> str:
    """41 by 41, with prices 1 ± 0.2 and 1.1 ± 0.2. The better ore is one step out of the way."""
    chance, rows = random.Random(seed), walled(41)
    left, right, top = chance.randint(4, 12), chance.randint(28, 36), chance.randint(4, 14)
    rows[top][left], rows[top + 6][right] = "t", "m"
    rows[top + 3][chance.randint(15, 25)] = "s"
    # Any detour on a grid takes two steps, and at this discount that costs 2% of the price.
    rows[top - 1][chance.randint(15, 25)] = "g"
    for _ in range(12):
        rows[chance.randint(24, 38)][chance.randint(2, 38)] = "x"
    world = grid(rows, "tsgmx").replace("  slip = 0\n", "  discount = 0.99\n")
    return world + (
        "\nmachine task {\n  start idle\n  final sold, trapped\n\n"
        "  idle -> equipped on t\n  equipped -> silver on s\n  equipped -> gold on g\n"
        "  silver -> sold on m reward uniform(0.8, 1.2)\n"
        "  gold -> sold on m reward uniform(0.9, 1.3)\n  any -> trapped on x\n}\n"
    )


def loop(seed: int, size: int, slip: float) -> str:
    """Three goals in order, over and over, at a discount of 0.999."""
    a, b, c = random.Random(seed).sample("abcd", 3)
    world = craft(seed, size, 4, slip).replace("horizon = 1000", "discount = 0.999")
    steps = f"s0 -> s1 on {a}; s1 -> s2 on {b}; s2 -> s0 on {c} reward 1"
    return f"{world}\nmachine task {{ start s0; {steps} }}\n"


def far_goals(seed: int) -> str:
    """Three goals in order, each on one tile of 95 by 95, with slip and a discount of 0.99."""
    rows = walled(97)
    free = [(x, y) for y in range(97) for x in range(97) if rows[y][x] == "."]
    for tile, (x, y) in zip("abc", random.Random(seed).sample(free, 3), strict=True):
        rows[y][x] = tile
    world = grid(rows, "abc", 0.1).replace("horizon = 1000", "discount = 0.99")
    return world + machine(chain("abc", "s0", "done", "s"))


def setbacks(states: int) -> str:
    """A chain on which a step forward may slip back. Its horizon is too long to matter."""
    return f"""
        environment mdp {{
          var x: 1..{states} = 1
          action back {{ x = max(x - 1, 1) }}
          action on {{ 0.9: x = min(x + 1, {states}); 0.1: x = max(x - 1, 1) }}
          discount = 0.999; horizon = 1e9
        }}
        labels {{ goal = x == {states} }}
        machine task {{ start s; final done; s -> done on goal reward 1 }}
    """


def mixed(seed: int, noisy: bool = False, idle: int | None = None) -> str:
    """A sequence, a loop, goals in any order or a deadline, on a small field. Some have a hazard,
    slip, zones that the task reads, or labels that it does not. `idle` fixes how many of those."""
    chance, size = random.Random(seed), 9
    rows = walled(size)
    free = [(x, y) for y in range(size) for x in range(size) if rows[y][x] == "."]
    has_hazard, has_zone = chance.random() < 0.4, chance.random() < 0.3
    tiles = "aabbccddee" + "p" * has_hazard
    for tile, (x, y) in zip(tiles, chance.sample(free, len(tiles)), strict=True):
        rows[y][x] = tile
    world = grid(rows, "abcde" + "p" * has_hazard, chance.choice([0, 0, 0.05]), horizon=200)
    goals = chance.sample("abcde", 5)
    if has_zone:
        x = next(row.index(goals[0]) for row in rows if goals[0] in row)
        world += f"labels {{ zone = x {'<=' if x < size / 2 else '>='} {x} }}\n"
    paid = " reward normal(1, 0.3)" if noisy else " reward 1"
    first = goals[0] + " & zone" * has_zone
    finals = ["done"] * (seed % 4 != 1) + ["broken"] * has_hazard
    lines = ["start s0", *(f"final {name}" for name in finals)]
    match seed % 4:
        case 0 | 1 as kind:
            guards = [first, *goals[1 : chance.randint(3, 5) - kind]]
            steps = chain(guards, "s0", "s0" if kind else "done", "s")
            lines += [f"{source} -> {target} on {guard}" for source, guard, target in steps]
            lines[-1] += paid
        case 2:
            lines += [f"s0 -> left on {first}", f"s0 -> right on {goals[1]}"]
            lines += [f"left -> both on {goals[1]}", f"right -> both on {first}"]
            lines += [f"both -> done on {goals[2]}{paid}"]
        case _:
            limit, safe = chance.randint(8, 12), " & !p" * has_hazard
            lines += [f"var n: 0..{limit} = 0", f"s0 -> s1 on {first}"]
            lines += [f"s1 -> done on {goals[1]}{paid}"]
            lines += [f"s1 -> s1 on !{goals[1]} & n < {limit}{safe} do n = n + 1"]
            lines += [f"s1 -> s0 on !{goals[1]} & n == {limit}{safe} do n = 0"]
    lines += ["any -> broken on p"] * has_hazard
    count = chance.choice([0, 3, 20])
    for number in range(count if idle is None else idle):
        a, b, period = chance.randint(0, 3), chance.randint(1, 3), chance.randint(4, 9)
        holds = f"({a} * x + {b} * y) % {period} == {chance.randrange(period)}"
        world += f"labels {{ idle{number} = {holds} }}\n"
    return world + "machine task {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
