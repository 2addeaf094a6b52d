import json
import re

import pytest

import rmlang
from rmlang.cli.main import main
from tests.plugin_helpers import EXAMPLES


def run(name, **options):
    return rmlang.run(EXAMPLES / f"{name}.rm", plugins=str(EXAMPLES / f"{name}.py"), **options)


@pytest.mark.parametrize("name", ["sarsa", "textbook_jirp", "state_merging"])
def test_an_example_is_short_and_uses_the_public_interface_alone(name):
    text = (EXAMPLES / f"{name}.py").read_text()
    assert len(text.splitlines()) < 80
    assert "from rmlang" not in text
    assert set(re.findall(r"\brmlang\.(\w+)", text)) <= set(rmlang.__all__)


def test_sarsa_solves_its_task():
    assert all(one.solved_at for one in run("sarsa", only="mine", seeds=2, steps=20_000))


def test_the_textbook_jirp_solves_the_shop():
    for one in run("textbook_jirp", seeds=3, steps=10_000):
        assert one.solved_at and one.learned.equivalent
        assert one.events[-1].states == one.learned.machine.live_states


def test_jirp_infers_by_state_merging():
    results = run("state_merging", seeds=2, steps=5000)
    for one in results[:2]:
        assert one.solved_at and one.learned.equivalent
        assert one.learned.machine.states[0] == "s0"  # AALpy's name for it.
    assert "inference = rpni" in str(results)


def test_infer_uses_state_merging(capsys):
    traces, plugin = str(EXAMPLES / "deliveries.csv"), str(EXAMPLES / "state_merging.py")
    assert main(["infer", traces, "--method", "rpni", "--plugin", plugin, "--json"]) == 0
    printed = capsys.readouterr()
    assert "wrong" not in printed.err
    source = json.loads(printed.out)["source"]
    (machine,) = rmlang.loads(
        f"labels {{ coffee, mail, office, plant }}\n{source}"
    ).machines.values()
    assert [(paid.mean, ends) for _, paid, ends in machine.run(["coffee", "mail", "office"])] == [
        (0, False),
        (0, False),
        (1, True),
    ]
    assert machine.states[0] == "s0"
