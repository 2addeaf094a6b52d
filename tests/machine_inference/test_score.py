"""The kernel's score and tables, against the rules followed step by step."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmlang.files.traces import traces_of
from rmlang.machine_inference.guards.categories import categories_of
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.scoring import Scorer

LABELS, STATES = ("a", "b", "c"), 3
LETTERS = st.frozensets(st.sampled_from(LABELS), max_size=2)
EPISODES = st.lists(
    st.tuples(st.lists(st.tuples(LETTERS, st.sampled_from([0, 0, 1])), min_size=1), st.booleans()),
    min_size=1,
    max_size=6,
)
STATE, TARGET = st.integers(0, STATES - 1), st.integers(-1, STATES - 1)
GUARDED = st.tuples(TARGET, st.integers(0, 7), st.sampled_from([0, 0, 1, 4]), TARGET, st.just(0))
DEADLINE = st.tuples(STATE, st.just(0), st.just(0), TARGET, st.integers(2, 4))
ROWS = st.lists(GUARDED.filter(lambda row: not row[1] & row[2]) | DEADLINE, max_size=6)


def followed(rows, letters):
    """The rule that takes each step, or None."""

    def rank(index):
        source, need, ban, _, after = rows[index]
        return 0 if need | ban else 1 if after else 2 if source >= 0 else 3

    state = elapsed = 0
    for letter in letters:
        bits, elapsed, taken = sum(1 << LABELS.index(name) for name in letter), elapsed + 1, None
        for index in sorted(range(len(rows)), key=rank):
            source, need, ban, target, after = rows[index]
            if (
                source in (-1, state)
                and bits & need == need
                and not bits & ban
                and after <= elapsed
            ):
                taken = index
                state, elapsed = (state, elapsed) if target < 0 else (target, 0)
                break
        yield taken


def surprise(cells):
    """By the urn scheme: each outcome is predicted from those before it in its cell."""
    pooled, total = Counter(one for cell in cells for one in cell), 0.0
    for cell in cells:
        for seen, outcome in enumerate(cell):
            prior = 0.3 * pooled[outcome] / pooled.total()
            total -= math.log((cell[:seen].count(outcome) + prior) / (seen + 0.3))
    return total


@settings(max_examples=150, deadline=None, derandomize=True)
@given(EPISODES, ROWS)
def test_the_surprise_and_the_table_are_those_of_the_rules(episodes, rows):
    logged = [
        [(*step, done and at == len(steps), False) for at, step in enumerate(steps, 1)]
        for steps, done in episodes
    ]
    sample, cells = traces_of(logged).sample, defaultdict(list)
    rules = Rules(LABELS, np.array(rows, np.int64).reshape(-1, 5), STATES)
    table = rules.table(sample.alphabet)
    for episode in logged:
        state = 0
        for taken, (letter, reward, done, _) in zip(
            followed(rows, [step[0] for step in episode]), episode, strict=True
        ):
            cells[taken].append((reward, done))
            place = state, sample.alphabet.number[letter]
            assert table.cell[place] == (len(rows) if taken is None else taken)
            state = table.next[place]
    expected = surprise([[done for _, done in cell] for cell in cells.values()]) + sum(
        surprise([[paid for paid, done in cell if done == side] for cell in cells.values()])
        for side in (False, True)
    )
    scorer = Scorer(sample, categories_of(sample.rewards, 0), LABELS, np.arange(len(sample)), 64, 0)
    scored = scorer.scored(rules)
    assert scored.surprise == pytest.approx(expected, abs=1e-5)
    assert scored.misfits == sum(len(one) - max(Counter(one).values()) for one in cells.values())
    assert len(scored.rows) == len(cells.keys() - {None})


@pytest.mark.parametrize(
    ("draw", "noisy"),
    [
        (lambda random: random.choice([0, 0.5, 1], 300), [False] * 3),
        (lambda random: random.normal(0, 1, 5000), [True]),
        (lambda random: random.normal(0, 1, 5000).round(1), [True]),
        (lambda random: np.append(np.zeros(900), random.normal(1, 0.3, 100)), [False, True]),
        (lambda random: random.normal(random.integers(2, size=900), 0.02), [True, True]),
    ],
)
def test_rewards_are_sorted_into_exact_values_and_clusters(draw, noisy):
    assert categories_of(draw(np.random.default_rng(0)), None).is_noisy.tolist() == noisy
