"""Each of the compiler's errors and warnings, beside the spec that causes it."""

import pytest

from rmlang.compiler.specs import compile_spec
from rmlang.diagnostics import RmlangError, Source
from rmlang.learning.algorithms.catalogue import catalogue


def block(head, *lines):
    return "\n".join([f"{head} {{", *(f"  {line}" for line in lines), "}", ""])


def grid(*lines, rows=("@.g",)):
    drawing = ['map = """', *(f"  {row}" for row in rows), '"""']
    return block("environment grid", *drawing, *lines) + 'labels { goal = at "g" }\n'


def mdp(*lines):
    return block("environment mdp", "var n: 0..2 = 0", *lines)


def machine(*lines):
    return block("machine m", "start a", *lines)


def gym(*lines):
    return block("environment gymnasium", 'id = "Taxi-v3"', *lines)


COUNTER = mdp("action inc { n = min(n + 1, 2) }") + "labels { some = n > 0; full = n == 2 }\n"
BARE = "labels { coffee, mail }\n"
TASK = BARE + machine("a -> b on coffee reward 1")
NOISY = BARE + machine("a -> b on coffee reward uniform(0.9, 1.1)")
FILES = {
    "world.rm": "const slip = 0",
    "calm.rm": 'import "world.rm" with slip = 0',
    "loop.rm": 'import "test.rm"',
    "broken.rm": "const a = ",
    "ragged.txt": "@..\n..\n..g\n",
}

ERRORS = {
    "option as a setting": gym("is_rainy = true"),
    "python habits in a label": gym() + 'labels { a = obs == 1; b = info["prob"] == 1 }',
    "comment in a map": grid(rows=("@.g", "...  # floor", "...")),
    # Imports and names
    "import_cycle": 'import "loop.rm"',
    "import_with_errors": 'import "broken.rm" with a = 1',
    "import_unknown_constant": 'import "world.rm" with slipp = 0.1',
    "import_wrong_kind": 'import "world.rm" with slip = true',
    "import_conflict": 'import "calm.rm"\nimport "world.rm" with slip = 0.1',
    "constant_twice": 'import "world.rm"\nconst slip = 0.1',
    "constant_cycle": "const a = b + 1\nconst b = a",
    "constant_reads_variable": COUNTER + "const twice = 2 * n",
    "constant_by_zero": "const n = 0\nconst share = 1 / n",
    "constant_overflow": "const big = 1e300 * 1e300",
    "constant_infinite": "const big = inf",
    "constant_inexact": "const odd = (1e16 + 1) % 2",
    "python_truth": "const hard = True",
    "one_word_comment": "const rooms = 4 // upstairs",
    "unused_definition": COUNTER + "def high = nn > 1",
    "unknown_function": "const a = maks(1, 2)",
    "function_arguments": "const a = min(1)\nconst b = abs(1, 2)",
    "calling_a_definition": "def one = 1\nconst a = one()",
    "not_as_function": "const a = not(true)",
    "indexing": "const a = 1\nconst b = a[0]",
    "expression_size": "def d0 = n\n"
    + "; ".join(f"def d{i + 1} = d{i} + d{i}" for i in range(16))
    + "\n"
    + COUNTER
    + "labels { big = d16 > 0 }",
    # Kinds
    "number_as_truth": COUNTER + "labels { any_left = n }",
    "truth_as_number": mdp("action a { n = n + (n == 0) }"),
    "enumeration_as_truth": mdp("var door: {shut, ajar} = shut", "action a when door {}"),
    "unknown_value": mdp("var door: {shut, ajar} = shutt", "action a when door == ajr {}"),
    "value_of_other_enumeration": mdp("var door: {shut, ajar} = shut", "action a { door = a }"),
    "unknown_action": COUNTER + "labels { moved = action == incr }",
    "action_as_label": COUNTER + "labels { moved = inc }",
    "old_in_rule": mdp("action a when old(n) == 0 {}"),
    "at_without_grid": COUNTER + 'labels { home = at "h" }',
    "at_with_brackets": grid() + 'labels { home = at("g") }',
    # Environments
    "unknown_environment": "environment gird {}",
    "two_environments": COUNTER + "environment mdp { action wait {} }",
    "unknown_environment_setting": grid("slipp = 0.1", "gamma = 0.9"),
    "foreign_statements": mdp("slip = 0.1", 'push "c" down', "action a {}"),
    "setting_twice": grid("slip = 0.1", "slip = 0.2"),
    "setting_ranges": grid("slip = 10", "discount = 1", "horizon = 2.5"),
    "decimal_comma": grid("slip = 0,1"),
    "no_actions": mdp(),
    "bad_variables": mdp(
        "var k: 3..1 = 1", "var j: 0..1 = 2", "var n: bool = true", "var e: {p, p} = p"
    ),
    "variable_named_like_coordinate": grid("var x: 0..1 = 0"),
    "variable_named_like_constant": "const n = 1\n" + COUNTER,
    "bad_updates": "const k = 1\n"
    + mdp("action a { m = 1 }", "action b { k = 1 }", "action c { n = 1, n = 2 }"),
    "updates_without_commas": mdp("var k: 0..1 = 0", "action a { n = 1; k = 1 }"),
    "missing_probability": mdp("action a { 0.5: n = 1; nothing }"),
    "rules_overlap": mdp("action a when n < 2 { n = n + 1 }", "action a when n > 0 { n = 0 }"),
    "probabilities_sum": mdp("action a { 0.5: n = 1; 0.4: n = 2 }"),
    "negative_probability": mdp("action a { 1 - n: n = 2; n: n = 0 }"),
    "out_of_range": mdp("action a { n = n + 1 }"),
    "not_whole": mdp("action a { n = (n + 1) / 2 }"),
    "label_by_zero": COUNTER + "labels { odd = 1 / old(n) > 0 }",
    "too_many_starts": mdp("var k: 0..1e9 = any", "action a {}"),
    "label_without_definition": COUNTER + "labels { empty }",
    "label_without_environment": 'labels { coffee = at "c" }',
    "label_twice": COUNTER + "labels { full = n == 1 }",
    # Grids
    "no_map": "environment grid {}",
    "empty_map": 'environment grid { map = "" }',
    "ragged_map": grid(rows=("@..", "....", "..g")),
    "ragged_map_file": 'environment grid { map = file("ragged.txt") }',
    "tab_in_map": grid(rows=("@\t.g",)),
    "unmentioned_tile": grid(rows=("@.X", "..g")),
    "no_start": grid(rows=("..g",)),
    "thin_walls_undeclared": grid(rows=("+---+", "|@ g|", "+---+")),
    "tile_between_cells": grid("walls = thin", rows=("+---+", "|@g.|", "+---+")),
    "unknown_walls": grid("walls = thinn"),
    "wall_and_floor": grid('floor = "#"'),
    "unknown_direction": grid('push "g" north'),
    "pushed_two_ways": grid('push "g" up', 'push "g" down'),
    "jump_into_wall": grid("action jump { x = 1 }", rows=("@#g",)),
    # Gymnasium
    "gymnasium_without_id": "environment gymnasium {}",
    "gymnasium_module": 'environment gymnasium { id = "os:Env-v0" }',
    "gymnasium_labels": gym() + 'labels {\n  a = old(info("k"))\n  b = info()\n  c = obs == 1\n}',
    # Machines
    "unknown_label": BARE + machine("a -> b on cofee & male"),
    "undeclared_label": machine("a -> b on coffee"),
    "guard_reads_world": COUNTER + machine("a -> b on n == 2", 'b -> a on at "g"'),
    "machine_without_start": BARE + block("machine m", "idle -> busy on coffee"),
    "two_starts": BARE + machine("start b"),
    "mistyped_source": BARE
    + machine("a -> ready on coffee", "ready -> a on mail", "redy -> a on coffee"),
    "mistyped_target": BARE + machine("final done", "a -> dnoe on coffee"),
    "leaving_final": BARE + machine("final b", "a -> b on coffee", "b -> a on mail"),
    "any_as_target": BARE + machine("a -> any on coffee"),
    "accept_in_machine": BARE + machine("accept a"),
    "guards_overlap": COUNTER + machine("a -> b on some", "any -> c on full"),
    "otherwise_twice": BARE + machine("a -> b otherwise", "a -> c otherwise"),
    "counter_out_of_range": BARE + machine("var k: 0..1 = 0", "a -> a on coffee do k = k + 1"),
    "counter_any": BARE + machine("var k: 0..1 = any"),
    "counter_too_large": BARE + machine("var k: 0..1e9 = 0", "a -> a on coffee do k = k + 1"),
    "reward_out_of_order": BARE + machine("a -> b on coffee reward uniform(2, 1)"),
    "reward_arguments": BARE + machine("a -> b on coffee reward triangular(1, 2)"),
    "reward_arithmetic": BARE + machine("a -> b on coffee reward 2 * uniform(0, 1)"),
    "reward_gaussian": BARE + machine("a -> b on coffee reward gaussian(0, 1)"),
    "reward_negative_deviation": BARE + machine("a -> b on coffee reward normal(1, -0.5)"),
    "reward_deviation_too_large": BARE + machine("a -> b on coffee reward normal(0, 1e101)"),
    "reward_normal_arguments": BARE + machine("a -> b on coffee reward normal(1)"),
    "reward_probability": BARE + machine("a -> b on coffee reward bernoulli(5, 0.5)"),
    "reward_probability_of_formula": BARE + "machine m = ltl { F mail } reward bernoulli(-0.1)",
    "reward_amount_too_large": BARE + machine("a -> b on coffee reward bernoulli(0.5, -1e101)"),
    "reward_bernoulli_arguments": BARE + machine("a -> b on coffee reward bernoulli(0.5, 1, 2)"),
    "machine_twice": TASK + machine(),
    # Advice and causes
    "dfa_with_machine_words": BARE
    + block("advice d = dfa", "start a", "final b", "a -> b on mail reward 1"),
    "unknown_sign": BARE + "advice d for postive = regex { .* mail }",
    "formula_labels": BARE + "advice d = ltl { Fcoffee & G !male }",
    "formula_reads_variable": COUNTER + "causes { full => G n }",
    # Experiments
    "unknown_algorithm": TASK + "learn qlerning {}",
    "unknown_learn_setting": TASK + "learn qrm { step = 10; alpha = 0.1 }",
    "unused_setting": TASK + "learn qrm { noise = 0.1 }",
    "learn_ranges": TASK
    + block(
        "learn qlearning", "steps = 0", "epsilon = 2", "rate = 0", "memory = label", "paper = 1"
    ),
    "thousands": TASK + "defaults { steps = 1,000,000 }\nlearn qrm {}",
    "learn_twice": TASK + "learn qrm {}\nlearn qrm { steps = 10 }",
    "no_task": "learn qrm {}",
    "several_tasks": TASK + "machine other = regex { mail }\nlearn qrm {}",
    "unknown_task_and_advice": TASK + "learn advisorl { task = mm; advice = order }",
    "own_rewards_without_gymnasium": TASK + "learn jirp { task = environment }",
    "own_rewards_given": gym() + "learn qrm { task = environment }",
    "noise_needed": NOISY + "learn srmi { paper = true }",
    "noisy_task": NOISY + "learn jirp {}\nlearn active { prove = true }",
    "two_spellings_once_each": BARE + machine("a -> carrying on mail; carying -> done on coffee"),
    "on_otherwise": BARE + machine("a -> a on otherwise"),
    "else_as_probability": mdp("action a { .5: n=1; else: n=2 }"),
    "map_as_file_name": 'environment grid { map = "map.txt" }',
    "start_as_list": grid("start = 0,0"),
    "reward_in_environment": grid("reward = 1"),
    "discount_near_one": grid("discount = 0.99999999"),
    "gymnasium_discount_near_one": gym("discount = 0.99999999"),
    "reward_too_large": BARE + machine("a -> b on mail reward -1e101"),
    "bounds_backward": BARE + "const k = 1\nadvice a = ltl { F[3:k] mail }",
    "bounds_backward_in_regex": BARE + "advice a = regex { mail{3,1} }",
    "bound_with_fraction": BARE + "advice a = ltl { X[1.5] mail }",
    "bound_below_zero": BARE + "const k = 0\nadvice a = regex { .{k-1} mail }",
    "bound_not_constant": BARE + "causes { mail => F[0:coffee] mail }",
    "several": grid("slip = 2") + machine("a -> b on gaol") + "learn qrm { steps = -1 }",
}

WARNINGS = {
    "word for a tile": grid() + 'labels { named = at "goal" }',
    "misspelt move": grid("action up, rigth { nothing }", "action light { nothing }"),
    "label_never_holds": COUNTER + "labels { over = n > 2 }",
    "missing_tile": grid('block "D" when true'),
    "transition_never_fires": COUNTER
    + machine("a -> b on full", "b -> c on !full", "c -> a on some"),
    "unreached_states": COUNTER + machine("b -> c on full", "c -> b on full"),
    "mistyped_target": BARE
    + machine("final done", "a -> dnoe on mail reward 1", "a -> done on coffee & !mail"),
    "pays_at_once": BARE + "machine m = regex { [!coffee]* }",
}


def compiled(text):
    files = {"test.rm": text, **FILES}
    return compile_spec(
        Source("test.rm", text), lambda path, _: files[path], {}, lambda _: None, catalogue
    )


@pytest.mark.parametrize("name", ERRORS)
def test_error(name, snapshot):
    with pytest.raises(RmlangError) as caught:
        compiled(ERRORS[name])
    assert f"{ERRORS[name].rstrip()}\n\n{caught.value}" == snapshot


@pytest.mark.parametrize("name", WARNINGS)
def test_warning(name, snapshot):
    warnings = [warning.render() for warning in compiled(WARNINGS[name]).warnings]
    assert warnings
    assert "\n\n".join([WARNINGS[name].rstrip(), *warnings]) == snapshot
