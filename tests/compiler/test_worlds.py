"""Compiled worlds against plain Python that follows the language reference."""

import itertools
import json
import random
from collections import defaultdict
from pathlib import Path

import pytest

import rmlang
from rmlang import limits
from rmlang.compiler.worlds import reachability

ROOT = Path(__file__).parents[2]
MOVES = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}


@pytest.fixture(params=[1, 10**9], ids=["arrays", "one_by_one"])
def either_search(request, monkeypatch):
    monkeypatch.setattr(reachability, "_WIDE", request.param)


def table_of(mdp):
    def values(state):
        return tuple(int(variable.values[state]) for variable in mdp.variables.values())

    table = {}
    for state in range(mdp.states):
        for action, outcome in mdp.moves(state):
            key = values(state), mdp.actions[action], values(mdp.successor[outcome])
            assert key not in table
            letter = set(mdp.alphabet.letters[mdp.letter[outcome]])
            table[key] = round(mdp.probability[outcome], 9), letter, bool(mdp.ends[outcome])
    return {values(start) for start in mdp.starts}, table, mdp.states


def explore(starts, actions, step, label, ends):
    table, seen, pending = {}, set(starts), list(starts)
    for state in pending:
        for action in actions:
            chances = defaultdict(float)
            for chance, after in step(state, action):
                chances[after] += chance
            for after, chance in chances.items():
                if chance == 0:
                    continue
                letter = {name for name, holds in label(state, action, after).items() if holds}
                table[state, action, after] = round(chance, 9), letter, ends(after)
                if after not in seen and not ends(after):
                    pending.append(after)
                seen.add(after)
    return set(starts), table, len(seen)


@pytest.mark.parametrize("seed", range(30))
def test_random_grids(seed, either_search):
    draw = random.Random(seed)
    width, height, slip, thin = (
        draw.randint(1, 6),
        draw.randint(2, 6),
        draw.choice([0, 0.2, 1]),
        seed % 2,
    )
    cells = {(x, y): draw.choice("....#kDct@") for x in range(width) for y in range(height)}
    cells[draw.choice(list(cells))] = "@"
    belt = draw.choice(list(MOVES))
    lines = [
        [draw.choice("...|" if y % 2 else "...-") for _ in range(2 * width + 1)]
        for y in range(2 * height + 1)
    ]
    for (x, y), tile in cells.items():
        lines[2 * y + 1][2 * x + 1] = tile
    rows = lines if thin else [line[1::2] for line in lines[1::2]]
    drawing = "\n".join(map("".join, rows))
    spec = rmlang.loads(f'''
        environment grid {{
          map = """\n{drawing}\n"""
          walls = {"thin" if thin else "thick"}; slip = {slip}
          var key: bool = false
          push "c" {belt}
          block "D" when !key
          action grab when at "k" {{ 0.75: key = true; 0.25: nothing }}
          action left when at "t" {{ key = false }}
          end when at "t" & key
        }}
        labels {{ bump = x == old(x) & y == old(y) & action != grab; out = old(at "D") & !at "D" }}
    ''')

    def move(x, y, key, way):
        dx, dy = MOVES[way]
        walled = thin and lines[2 * y + 1 + dy][2 * x + 1 + dx] in "|-"
        return (
            (x, y)
            if walled or cells.get((x + dx, y + dy), "#") in ("#" if key else "#D")
            else (x + dx, y + dy)
        )

    def step(state, action):
        x, y, key = state
        if action == "grab":
            for chance, held in [(0.75, 1), (0.25, key)] if cells[x, y] == "k" else [(1, key)]:
                yield chance, (*(move(x, y, key, belt) if cells[x, y] == "c" else (x, y)), held)
            return
        sides = ("left", "right") if action in ("up", "down") else ("up", "down")
        ways = [(1 - slip, action), *((slip / 2, side) for side in sides)]
        for chance, way in [(1, belt)] if cells[x, y] == "c" else ways:
            place = move(x, y, key, way)
            yield chance, (*place, 0 if action == "left" and cells[place] == "t" else key)

    def label(before, action, after):
        left_door = cells[before[:2]] == "D" and cells[after[:2]] != "D"
        return {"bump": before[:2] == after[:2] and action != "grab", "out": left_door}

    starts = [(*place, 0) for place, tile in cells.items() if tile == "@"]
    expected = explore(
        starts, [*MOVES, "grab"], step, label, lambda s: cells[s[:2]] == "t" and bool(s[2])
    )
    assert table_of(spec.mdp) == expected


def number(draw, depth):
    """The same random expression in rmlang and in Python."""
    if depth == 0:
        return (draw.choice(["a", "b", "1", "2", "(-3)"]),) * 2
    (one, first), (other, second) = number(draw, depth - 1), number(draw, depth - 1)
    text, code = truth(draw, depth - 1)
    op = draw.choice(["+", "-", "*"])
    split = draw.choice(["//", "%"])
    return draw.choice(
        [
            (f"({one} {op} {other} - 1)", f"({first} {op} {second} - 1)"),
            (f"max({one}, -abs({other}), a)", f"max({first}, -abs({second}), a)"),
            (f"(if {text} then {one} else {other})", f"({first} if {code} else {second})"),
            (f"(if b != 0 then {one} {split} b else 0)", f"({first} {split} b if b else 0)"),
        ]
    )


def truth(draw, depth):
    (one, first), (other, second) = number(draw, depth), number(draw, depth)
    op = draw.choice(["<", "<=", "==", "!=", ">", ">="])
    return draw.choice(
        [
            (f"({one} {op} {other})", f"({first} {op} {second})"),
            (f"(a != 0 & {one} / a {op} 1)", f"(a != 0 and {first} / a {op} 1)"),
            (f"(b == 0 | !(4 // b {op} {one}))", f"(b == 0 or not (4 // b {op} {first}))"),
            (f"({one} in {{{other}, 1..2}})", f"({first} in ({second}, 1, 2))"),
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_random_mdps(seed, either_search):
    draw = random.Random(seed)
    guard, mark, end = truth(draw, 1), truth(draw, 2), truth(draw, 0)
    new_a, new_b = number(draw, 2), number(draw, 2)
    spec = rmlang.loads(f"""
        environment mdp {{
          var a: -2..2 = any
          var b: 0..6 = 0
          action p, q when {guard[0]} {{
            (a + 2) / 4: a = {new_a[0]} % 5 - 2, b = a + 2
            1 - (a + 2) / 4: b = {new_b[0]} % 7
          }}
          action q when !{guard[0]} {{ b = (b + 1) % 7 }}
          end when b > 3 & {end[0]}
        }}
        labels {{ now = {mark[0]}; then = old({mark[0]}) & action == q }}
    """)

    def value(expression, state):
        return eval(expression[1], {"a": state[0], "b": state[1]})

    def step(state, action):
        a, b = state
        if not value(guard, state):
            return [(1, (a, (b + 1) % 7) if action == "q" else state)]
        first, second = (value(new_a, state) % 5 - 2, a + 2), (a, value(new_b, state) % 7)
        return [((a + 2) / 4, first), (1 - (a + 2) / 4, second)]

    def label(before, action, after):
        return {"now": value(mark, after), "then": value(mark, before) and action == "q"}

    starts = [(a, 0) for a in range(-2, 3)]
    expected = explore(starts, "pq", step, label, lambda s: s[1] > 3 and value(end, s))
    assert table_of(spec.mdp) == expected


@pytest.mark.parametrize(
    "case",
    json.loads((ROOT / "tests" / "expected.json").read_text()),
    ids=lambda case: case["spec"],
)
def test_examples(case):
    spec = rmlang.load(ROOT / "examples" / case["spec"], case.get("set"))
    assert (spec.mdp.states, spec.warnings) == (case["states"], ())


def test_few_states_in_a_space_larger_than_a_machine_word(either_search):
    variables = "".join(f"var v{i}: 0..1e9 = 0\n" for i in range(5))
    spec = rmlang.loads(f"""
        environment mdp {{ {variables} action a {{ v4 = min(v4 + 4e8, 1e9), v0 = v4 }} }}
    """)
    assert spec.mdp.variables["v0"].values.tolist() == [0, 0, 4e8, 8e8, 1e9]


def test_many_labels_give_only_the_letters_that_occur():
    labels = "; ".join(f"l{i} = n == {i}" for i in range(100))
    world = "environment mdp { var n: 0..99 = 0; action a { n = (n + 1) % 100 } }"
    mdp = rmlang.loads(f"{world}\nlabels {{ {labels} }}").mdp
    assert [mdp.alphabet.letters[n] for n in mdp.letter] == [
        {f"l{(i + 1) % 100}"} for i in range(100)
    ]
    assert len(mdp.alphabet) == 100


def test_a_name_with_two_meanings_is_read_by_its_kind():
    spec = rmlang.loads("""
        const first = shut
        environment mdp {
          var open: bool = false
          var door: {shut, open} = first
          var last: {wait, open, shut} = wait
          action open { open = true, door = open, last = door }
          action shut { door = if open then shut else door, last = shut }
        }
        labels { open = open & door == open & action == open }
        labels { same = last == door; both = same & open }
    """)
    _, table, _ = table_of(spec.mdp)
    assert table[(0, 0, 0), "open", (1, 1, 2)] == (1, {"open"}, False)
    assert table[(1, 1, 2), "open", (1, 1, 1)] == (1, {"open", "same", "both"}, False)


def test_other_peoples_maps_load_as_they_are(tmp_path):
    (tmp_path / "map.txt").write_bytes(b"\xef\xbb\xbf\r\nXXXX  \r\nXAbX\r\nX gX\r\n\r\n")
    text = """environment grid { map = file("map.txt"); wall = "X"; start = "A"; floor = "b" }
              labels { goal = at "g" }"""
    mdp = rmlang.loads(text, name=str(tmp_path / "task.rm")).mdp
    assert (mdp.grid.rows, mdp.states) == (("####", "#@.#", "#.g#"), 4)


def test_slip_may_depend_on_the_cell_and_a_rule_may_jump():
    spec = rmlang.loads("""environment grid {
      map = "@i#."; slip = if at "i" then 0.5 else 0
      action jump when at "i" { x = 3 }
    }""")
    _, table, _ = table_of(spec.mdp)
    expected = {
        ((0, 0), "right", (1, 0)): 1,
        ((1, 0), "left", (0, 0)): 0.5,
        ((1, 0), "jump", (3, 0)): 1,
    }
    assert {key: table[key][0] for key in expected} == expected


@pytest.mark.parametrize("limit", ["WORLD_STATES", "WORLD_OUTCOMES", "ALPHABET_LETTERS"])
def test_limits(limit, monkeypatch, either_search):
    monkeypatch.setattr(limits, limit, 10)
    parts = (f"var b{i}: bool = false; action a{i} {{ b{i} = true }}" for i in range(4))
    labels = (f"l{i} = b{i}" for i in range(4))
    with pytest.raises(rmlang.RmlangError, match="limit of 10\n"):
        rmlang.loads(f"environment mdp {{ {';'.join(parts)} }}\nlabels {{ {';'.join(labels)} }}")


def test_any_starts_uniformly():
    mdp = rmlang.loads("environment mdp { var a: bool = any; var b: 1..3 = any; action w {} }").mdp
    assert table_of(mdp)[0] == set(itertools.product((0, 1), (1, 2, 3)))
    assert mdp.start_probability.tolist() == [1 / 6] * 6


def test_rounding_error_does_not_keep_a_value_from_being_whole(either_search):
    text = "environment mdp { var n: 0..50 = 0; action a { n = min(n + 1, 50) * 0.1 * 10 } }"
    assert rmlang.loads(text).mdp.states == 51
    with pytest.raises(rmlang.RmlangError, match="not a whole number"):
        rmlang.loads(text.replace("* 10", "* 10.000001"))
