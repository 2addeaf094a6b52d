"""Random formulas, and what they mean by definition, without any automaton."""

import itertools
import re

LETTERS = [frozenset(one) for one in ("", "a", "b", "ab")]


def traces(most, letters=LETTERS):
    for steps in range(1, most + 1):
        yield from itertools.product(letters, repeat=steps)


def random_ltl(rng, depth, labels="ab"):
    """Nested tuples: (operator, *operands)."""
    if depth == 0 or rng.random() < 0.1:
        return (rng.choices([*labels, "true", "false"], [*[8] * len(labels), 1, 1])[0],)
    if rng.random() < 0.5:
        op = rng.choice(["&", "|", "->", "<->", "U", "R", "W", "M"])
        return op, random_ltl(rng, depth - 1, labels), random_ltl(rng, depth - 1, labels)
    low = rng.randrange(3)
    high = low + rng.randrange(2)
    counted = [f"X[{low}]", f"WX[{low}]", f"F[{low}:{high}]", f"G[{low}:{high}]"]
    return rng.choice([*["!", "X", "WX", "F", "G"] * 2, *counted]), random_ltl(
        rng, depth - 1, labels
    )


def ltl_text(formula):
    op, *operands = formula
    texts = [f"({ltl_text(operand)})" for operand in operands]
    return f" {op} ".join(texts) if len(texts) == 2 else op + "".join(texts)


def holds(formula, trace):
    """Whether a formula is true at the first step of a trace that is not empty."""
    op, *operands = formula
    if not operands:
        return op == "true" or op in trace[0]
    suffixes = [trace[step:] for step in range(len(trace))]
    if len(operands) == 1:
        name, *bounds = re.findall(r"[!A-Z]+|\d+", op)
        if name == "!":
            return not holds(operands[0], trace)
        usual = [1] if "X" in name else [0, len(trace)]
        bounds = [int(bound) for bound in bounds] or usual
        window = (holds(operands[0], rest) for rest in suffixes[bounds[0] : bounds[-1] + 1])
        return any(window) if name in ("X", "F") else all(window)
    if op in "URWM":
        for rest in suffixes:
            left, right = (holds(operand, rest) for operand in operands)
            if (right or not left) if op in "UW" else (left or not right):
                return right
        return op in "WR"
    left, right = (holds(operand, trace) for operand in operands)
    return {"&": left and right, "|": left or right, "->": left <= right, "<->": left == right}[op]


def random_regex(rng, depth):
    """The same expression twice: for rmlang, and for `re`, where a digit stands for a letter."""
    if depth == 0 or rng.random() < 0.1:
        atoms = {
            "a": "[13]",
            "b": "[23]",
            "!a": "[02]",
            ".": ".",
            "[a & !b]": "1",
            "[a <-> b]": "[03]",
        }
        return rng.choice(list(atoms.items()))
    ours, theirs = random_regex(rng, depth - 1)
    if rng.random() < 0.5:
        low = rng.randrange(3)
        counts = [f"{{{low}}}", f"{{{low},}}", f"{{{low},{low + rng.randrange(3)}}}"]
        repeat = rng.choice(["*", "+", "?", *counts])
        return f"({ours}){repeat}", f"(?:{theirs}){repeat}"
    more, other = random_regex(rng, depth - 1)
    joint = rng.choice(["", "", "|"])
    return f"({ours} {joint} {more})", f"(?:{theirs}{joint}{other})"


def matches(pattern, trace):
    return bool(re.fullmatch(pattern, "".join(str(LETTERS.index(letter)) for letter in trace)))


def table_accepts(dfa, trace):
    """By the table alone, where `Dfa.accepts` goes through the rules."""
    state = 0
    for letter in trace:
        state = dfa.next[state, dfa.alphabet.number[letter.intersection(dfa.alphabet.labels)]]
    return dfa.accepting[state]
