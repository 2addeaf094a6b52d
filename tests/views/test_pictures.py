import re
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest

import rmlang
from rmlang.views.automata.diagrams import dfa_dot, dfa_svg
from rmlang.views.worlds.svg import world_svg
from rmlang.views.worlds.text import world_text

EXAMPLES = Path(__file__).parents[2] / "examples"


def words(svg):
    assert not re.search(r"\sid=|<style|<\?xml", svg)
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [text.text for text in texts]


def grid(rows, settings=""):
    tiles = f'labels {{ goal = at "g" }}\nenvironment grid {{ {settings}\nmap = """\n{rows}\n""" }}'
    return rmlang.loads(tiles).mdp


def route(mdp, *cells):
    places = list(zip(mdp.variables["x"].values, mdp.variables["y"].values, strict=True))
    return tuple(map(places.index, cells))


def test_a_route_that_doubles_back_shows_both_ways():
    mdp = grid("@.g\n#.#")
    assert world_text(mdp, route(mdp, (0, 0), (1, 0), (2, 0), (2, 0), (1, 0), (1, 1))) == (
        "  @ → . ↔ g\n      ↓\n ###  .  ###\n@ = start   g = goal\n5 steps: →2 [g] •1 ←1 ↓1"
    )


def test_thin_walls_are_drawn_between_cells():
    mdp = grid("+---+\n|@|g|\n|   |\n|. .|\n+---+", "walls = thin")
    assert world_text(mdp, route(mdp, (0, 0), (0, 1), (1, 1))).splitlines()[:5] == [
        "┌───┬───┐",
        "│ @ │ g │",
        "│ ↓ ╵   │",
        "│ . → . │",
        "└───────┘",
    ]


def test_a_large_grid_shrinks_and_keeps_its_tiles():
    mdp = grid("\n".join(["@" + "." * 319, *["." * 320] * 318, "." * 319 + "g"]))
    lines = world_text(mdp).splitlines()
    assert (lines[0][0], lines[79][79:], lines[80]) == ("@", "g", "Each cell stands for 4 × 4.")
    assert words(world_svg(mdp)) == [
        "@",
        "g",
        "@",
        "start",
        "g",
        "goal",
        "Each cell stands for 2 × 2.",
    ]


def test_another_kind_of_world_is_summed_up_or_drawn_as_a_graph():
    small = rmlang.load(EXAMPLES / "shop.rm").mdp
    assert "stock: 0..4" in world_text(small)
    assert "serve 0.9 {sale}" in words(small._repr_svg_())
    large = rmlang.load(EXAMPLES / "shop.rm", set={"shelf": 500}).mdp
    assert "actions: order, serve, close" in words(world_svg(large))


def test_a_machine_shows_its_states_guards_and_rewards():
    shown = words(rmlang.load(EXAMPLES / "mining.rm").machines["mining"]._repr_svg_())
    assert {"has_gold", "trapped", "trap", "reward uniform(1.8, 2.2)"} <= set(shown)


def test_a_large_automaton_is_cut_short():
    assert "984 more states" in words(dfa_svg(rmlang.regex(".* a .{9}")))


@pytest.mark.parametrize("name", ["<b>&amp;</b>", "a\\N\\", "--> é"])
def test_a_label_stays_text(name):
    dfa = rmlang.regex(f'"{name}"')
    assert f'"{name}"' in words(dfa._repr_svg_())
    assert pygraphviz.AGraph(string=dfa_dot(dfa)).number_of_edges() == 5


def test_a_tile_stays_text():
    mdp = rmlang.loads('environment grid { map = "@<&" }\nlabels { "<i>" = at "<&" }').mdp
    assert {"<", "&", "<i>"} <= set(words(world_svg(mdp)))
