import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from rmlang.diagnostics import Diagnostic, Source
from rmlang.model.alphabet import Alphabet
from rmlang.model.comparison import Results
from rmlang.model.machine import RewardMachine
from rmlang.model.policy import Policy
from rmlang.model.results import Event, Learned, Run
from rmlang.model.reward import ZERO
from rmlang.model.settings import Settings
from rmlang.views.results.curves import curves_svg, quartiles
from rmlang.views.results.pdf import pdf_of
from rmlang.views.results.report import report_html
from rmlang.views.results.story import stories_text

A = frozenset("a")
ALPHABET = Alphabet(("a",), (A,))
TABLE = np.zeros((1, 1), np.int32)
IDLE = RewardMachine("learned", ALPHABET, ("u0",), np.zeros(1, bool), TABLE, ((ZERO,),))
RUN = Run(
    *("qrm", "qrm", "task", 0, Settings(steps=1000), {}),
    steps=1000,
    seconds=0.5,
    value=1.0,
    optimum=1.0,
    solved_at=100,
    curve=((0, 0.0), (100, 1.0), (1000, 1.0)),
    policy=Policy(ALPHABET, TABLE, TABLE),
)


def results_of(*changes):
    return Results("name", tuple(replace(RUN, seed=n, **one) for n, one in enumerate(changes)))


def row(results, number=1):
    lines = [re.split(r"\s{2,}", line.strip()) for line in str(results).split("\n")]
    return dict(zip(lines[0], lines[number], strict=True))


@pytest.mark.parametrize(
    ("steps", "solved", "median"),
    [([100, 2000, None], "2/3", "2,000"), ([100, None], "1/2", "never"), ([2, 4], "2/2", "3")],
)
def test_an_unsolved_seed_counts_as_infinite(steps, solved, median):
    cells = row(results_of(*({"solved_at": step} for step in steps)))
    assert (cells["solved"], cells["solved_at"]) == (solved, median)


def test_sampled_values_are_marked():
    cells = row(results_of({"sampled": True, "optimum": None, "solved_at": None}))
    assert (cells["value"], cells["optimum"], cells["solved_at"]) == ("~1.000", "-", "-")


def test_only_settings_that_differ_are_shown():
    results = results_of({}, {"learn": "bold", "settings": Settings(steps=1000, epsilon=0.5)})
    assert [row(results, n)["settings"] for n in (1, 2)] == ["epsilon = 0.1", "epsilon = 0.5"]


def test_the_median_seed_tells_its_story_and_the_rest_are_summed_up():
    events = (
        Event(10, "hypothesis", 1),
        Event(20, "hypothesis", 1),
        Event(30, "dropped", advice="hunch", trace=(frozenset(), A)),
    )
    right, wrong = Learned(IDLE, True, (), True), Learned(IDLE, False, (), False, (A, A))
    common = {"algorithm": "advisorl", "settings": Settings(advice=("hunch", "fact"))}
    text = stories_text(
        results_of(
            common | {"solved_at": None, "learned": right},
            common | {"solved_at": 500, "learned": wrong, "events": events},
            common | {"solved_at": 100, "learned": right},
        )
    )
    for line in (
        "seed 1 (the median of 3)",
        "step  10  hypothesis of 1 state, revised at 20",
        'step  30  dropped `hunch`: it rejects a reward after "; a"',
        'Not equivalent to `task`: they differ after "a; a"',
        "Not proved minimal",
        "2 equivalent (not seed 1), 2 minimal",
        "`hunch`: dropped in 1/3 seeds",
        "`fact`: kept in all 3 seeds",
    ):
        assert line in text


def test_a_run_that_stopped_keeps_its_last_value_in_the_band():
    curves = [((0, 0.0), (50, 4.0)), ((0, 0.0), (100, 2.0)), ((0, 0.0), (100, 8.0))]
    (group,) = results_of(*({"curve": curve} for curve in curves)).groups
    steps, rows = quartiles(group)
    assert steps.tolist() == [0, 50, 100]
    assert rows.T.tolist() == [[0, 0, 0], [0, 0, 2], [3, 4, 6]]


@pytest.mark.parametrize("values", [(0, 0), (-3, -3), (0, 1e-12), (-1e15, 1e15), (5, 5.0001)])
@pytest.mark.parametrize("last", [1, 99, 500_000_000])
def test_curves_of_any_scale_have_distinct_ticks(values, last):
    curve = tuple(zip((0, last), values, strict=True))
    svg = curves_svg(results_of({"curve": curve, "optimum": values[1]}))
    assert not re.search(r"\b(nan|inf)\b", svg)
    ticks = [
        one.text for one in ElementTree.fromstring(svg).iter() if one.get("text-anchor") == "end"
    ]
    assert 2 <= len(ticks) == len(set(ticks)) <= 8


def test_a_users_text_stays_text_and_the_page_needs_no_network():
    nasty = '</text><script src="http://x">&amp;#read("x")'
    failed = {"sweep": {"mode": nasty}, "constants": {"mode": nasty}, "failure": Diagnostic(nasty)}
    results = replace(
        results_of(failed | {"learn": "学習", "learned": Learned(IDLE, True)}), name=nasty
    )
    curves = curves_svg(results)
    assert f"mode = {nasty}" in ElementTree.fromstring(curves).itertext()
    assert b"/FontFile" in pdf_of(curves)

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(report_html(results, curves, [Source(nasty, nasty)], {"rmlang": nasty}))
    assert "script" not in dict(tags)
    assert [link for _, one in tags if (link := one.get("src") or one.get("href"))] == ["data:,"]
    assert "<table>" in results._repr_html_()
