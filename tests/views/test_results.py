import io
import os
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from rmlang.diagnostics import Diagnostic, RmlangError, Source
from rmlang.model.alphabet import Alphabet
from rmlang.model.comparison import Results
from rmlang.model.machine import RewardMachine
from rmlang.model.policy import Policy
from rmlang.model.results import Event, Learned, Run
from rmlang.model.reward import ZERO
from rmlang.model.settings import Settings
from rmlang.views.results.curves import curves_svg, curves_svg_and_pdf
from rmlang.views.results.panels import quartiles
from rmlang.views.results.report import report_html
from rmlang.views.results.story import stories_text

A = frozenset("a")
ALPHABET = Alphabet(("a",), (A,))
TABLE = np.zeros((1, 1), np.int32)
IDLE = RewardMachine("learned", ALPHABET, ("u0",), np.zeros(1, bool), TABLE, ((ZERO,),))
RUN = Run(
    *("qrm", "qrm", "task", 0, Settings(steps=1000, epsilon=0.1), {}),
    improved=True,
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
    groups = ElementTree.fromstring(svg).iter()
    ticks = ["".join(one.itertext()).strip() for one in groups if "ytick" in one.get("id", "")]
    assert 2 <= len(ticks) == len(set(ticks)) <= 8


def test_a_users_text_stays_text_and_the_page_needs_no_network():
    nasty = '</text><script src="http://x">&amp;$\\no$'
    failed = {"sweep": {"mode": nasty}, "constants": {"mode": nasty}, "failure": Diagnostic(nasty)}
    results = replace(
        results_of(failed | {"learn": "学習", "learned": Learned(IDLE, True)}), name=nasty
    )
    curves, pdf = curves_svg_and_pdf(results)
    assert f"mode = {nasty}" in ElementTree.fromstring(curves).itertext()
    assert b"/FontFile2" in pdf

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(report_html(results, curves, [Source(nasty, nasty)], {"rmlang": nasty}))
    assert "script" not in dict(tags)
    assert [link for _, one in tags if (link := one.get("src") or one.get("href"))] == ["data:,"]
    assert "<table>" in results._repr_html_()


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def sweep(points):
    return results_of(*({"sweep": {"n": point}} for point in range(points)))


def test_the_figure_holds_the_median_the_band_the_optimum_and_the_hypotheses():
    seeds = [{"curve": ((0, 0.0), (200, value), (1000, 1.0))} for value in (0.1, 0.3, 0.9)]
    seeds[0]["events"] = Event(150, "hypothesis", 1), Event(400, "dropped", advice="hunch")
    figure = results_of(*seeds).figure()
    assert isinstance(figure, Figure)
    (axes,) = figure.axes
    assert (axes.get_title(), axes.get_xscale()) == ("task", "log")
    median, optimum, hypotheses = axes.lines
    assert median.get_xydata().tolist() == [[1, 0], [200, 0.3], [1000, 1]]
    assert set(optimum.get_ydata()) == {1}
    assert set(hypotheses.get_xdata()) == {150}
    band = axes.collections[0].get_paths()[0].vertices
    assert sorted(band[band[:, 0] == 200, 1]) == pytest.approx([0.2, 0.6])
    assert [text.get_text() for text in figure.legends[1].get_texts()] == [
        *("optimum", "median and quartiles of 3 seeds", "new hypothesis")
    ]


def test_tasks_get_panels_and_the_last_swept_name_gets_lines():
    changes = ({"task": task, "sweep": {"a": 1, "b": b}} for task in "xy" for b in (2, 3))
    figure = results_of(*changes).figure()
    assert [axes.get_title() for axes in figure.axes] == ["qrm+ on x, a = 1", "qrm+ on y, a = 1"]
    assert legend_of(figure) == ["b = 2", "b = 3"]


def test_an_edit_stays_in_its_figure():
    results = results_of({})
    figure = results.figure()
    before = figure._repr_png_()
    figure.axes[0].set_title("mine")
    assert figure._repr_png_() != before
    assert results.figure()._repr_png_() == before


def test_no_runs_make_no_figure():
    with pytest.raises(RmlangError, match="no finished run"):
        results_of().figure()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["_hidden", "$x$", r"\$\no$", "学習", "\U00013000"])
def test_any_name_is_shown_as_it_is_written(name):
    results = results_of({"learn": name, "task": name}, {"task": name})
    texts = list(ElementTree.fromstring(curves_svg_and_pdf(results)[0]).itertext())
    assert {name, f"{name} (qrm+)"} <= set(texts)


def test_a_letter_that_the_usual_font_lacks_comes_from_another():
    # The STIX fonts, which come with Matplotlib, have this one.
    figure = results_of({"task": "\N{MATHEMATICAL SCRIPT CAPITAL A}"}).figure()
    _, other = figure.axes[0].title.get_fontfamily()
    assert "Last Resort" not in other


def test_a_legend_of_the_users_own_has_every_line():
    (axes,) = results_of({"learn": "_hidden"}, {}).figure().axes
    assert [text.get_text().lstrip("\u200b") for text in axes.legend().get_texts()] == [
        *("_hidden (qrm+)", "qrm+")
    ]


def test_the_users_settings_style_the_figure_but_not_the_files():
    results = results_of({}, {"curve": ((0, 0.0), (1000, 0.5))})
    files = curves_svg_and_pdf(results)
    assert b"CreationDate" not in files[1]
    with matplotlib.rc_context({"lines.linewidth": 7, "svg.fonttype": "path"}):
        settings = dict(matplotlib.rcParams.copy())
        assert results.figure().axes[0].lines[0].get_linewidth() == 7
        assert curves_svg_and_pdf(results) == files
        assert dict(matplotlib.rcParams.copy()) == settings


def test_a_notebook_gets_curves_that_leave_its_page_alone():
    page = results_of({})._repr_html_()
    assert ">qrm+</text>" in page
    assert not re.search(r"<style|<\?xml|DOCTYPE|DejaVu", page)


def test_many_learners_stay_apart_and_their_names_fit():
    names = [f"{'long_' * (n % 5)}learner_{n}" for n in range(20)] + ["W" * 500]
    figure = results_of(*({"learn": name, "task": "t" * 500} for name in names)).figure()
    figure.savefig(io.BytesIO())
    (axes,), legend = figure.axes, figure.legends[0]
    assert len({(line.get_color(), line.get_linestyle()) for line in legend.get_lines()}) == 21
    assert axes.bbox.height > 2 * figure.dpi
    assert figure.get_figwidth() < 8
    for box in legend.get_window_extent(), axes.title.get_window_extent():
        assert -1 <= box.x0 < box.x1 <= figure.bbox.width + 1
    assert not legend.get_window_extent().overlaps(axes.get_tightbbox())


def test_a_long_sweep_names_some_colours_and_says_what_it_leaves_out():
    figure = sweep(1500).figure()
    names = legend_of(figure)
    assert (len(names), names[0], names[-1]) == (21, "n = 0", "n = 1499")
    assert len({line.get_color() for line in figure.legends[0].get_lines()}) == 21
    note = figure.legends[0].get_title().get_text()
    assert note == "21 of 1,000 colours are named; 1,000 of 1,500 curves are drawn"


def test_too_many_panels_are_thinned_out_with_a_note():
    figure = results_of(*({"task": f"t{n}"} for n in range(50))).figure()
    assert (len(figure.axes), figure.axes[-1].get_title()) == (36, "t49")
    assert figure.legends[0].get_title().get_text() == "36 of 50 curves are drawn"


def test_matplotlib_is_imported_only_to_draw_and_needs_no_backend():
    code = """
import os, sys, rmlang
results = rmlang.run(sys.argv[1], only="qrm", steps=100)
repr(results)
print("matplotlib" in sys.modules)
results.figure(), results._repr_html_()
print("matplotlib" in sys.modules, "matplotlib.pyplot" in sys.modules, os.environ["MPLBACKEND"])
"""
    door = Path(__file__).parents[2] / "examples" / "door.rm"
    env = os.environ | {"MPLBACKEND": "absent"}
    done = subprocess.run(
        [sys.executable, "-c", code, door], env=env, capture_output=True, text=True
    )
    assert done.stdout == "False\nTrue False absent\n", done.stderr
