"""`format-1` was written by the first release. Never change it: users hold such folders."""

import json
import shutil
from pathlib import Path

import gymnasium
import pytest

import rmlang
from rmlang.api.run import rebuild_report
from rmlang.files.records import summary

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "copy")


def is_within(old, new):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new, strict=True))
    return old == new


def test_a_format_1_folder_opens_whole():
    results = rmlang.open_run(FORMAT_1)
    written = json.loads((FORMAT_1 / "result.json").read_text())["runs"]
    assert is_within(written, json.loads(json.dumps([summary(run) for run in results])))

    given, advised, cramped = results
    assert advised.dropped_advice == ("b_alone",)
    assert cramped.failure.span.text == "cramped"
    assert [reward.mean for _, reward, _ in advised.learned.machine.run(["b", "a", "b"])] == [
        0,
        0,
        2,
    ]
    assert (given.curve[-1], len(given.traces.letters)) == ((600, given.value), 600)

    mdp, policy = results.spec_of(given).mdp, given.policy
    route, memory = [mdp.likeliest_start], 0
    for _ in range(3):
        outcome = mdp.likeliest_outcome(route[-1], policy.act(route[-1], memory))
        memory = policy.remember(memory, mdp.alphabet.letters[mdp.letter[outcome]])
        route.append(mdp.successor[outcome])
    assert tuple(route) == given.route
    assert [mdp.variables["x"].values[state] for state in route] == [1, 0, 1, 2]


def test_a_folder_whose_spec_had_its_environment_written_in_opens_and_resumes(tmp_path):
    folder = shutil.copytree(FORMAT_1.with_name("format-1-from-gymnasium"), tmp_path / "copy")
    (stored,) = rmlang.open_run(folder)
    text = (
        'labels { far, "the goal" }\n'
        'machine m { start s; final f; s -> t on far; t -> f on "the goal" reward 1 }\n'
        "learn qrm { steps = 2000; seeds = 2 }"
    )

    def spec(text, horizon):
        env = gymnasium.make("FrozenLake-v1", is_slippery=False)
        label = lambda observation: {"far": observation == 2, "the goal": observation == 10}  # noqa: E731
        return rmlang.from_gymnasium(env, label, text, discount=0.9, horizon=horizon)

    for other in spec(text, 31), spec(text.replace("reward 1", "reward 2"), 30):
        with pytest.raises(rmlang.RmlangError, match="is not the spec that"):
            rmlang.run(other, resume=folder)
    first, second = rmlang.run(spec(text, 30), resume=folder)
    assert (first.curve, second.value) == (stored.curve, pytest.approx(0.9**3))


def test_a_format_1_folder_reports_and_resumes(folder):
    rebuild_report(folder)
    assert "The true machine" in (folder / "report.html").read_text(encoding="utf-8")
    shutil.rmtree(folder / "runs" / "1-qrm-both-seed0")
    assert rmlang.open_run(folder).missing == 1
    assert rmlang.run(resume=folder)[0].value == pytest.approx(2 * 0.95**2)


def test_results_open_though_the_spec_no_longer_compiles(folder):
    (folder / "spec" / "world.rm").write_text("{")
    results = rebuild_report(folder)
    assert (len(results), results.spec_of(results[0])) == (3, None)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("experiment.json", lambda old: old.replace(b'"format": 1', b'"format": 2'), "upgrade"),
        ("experiment.json", lambda old: b"[]", "damaged"),
        ("experiment.json", lambda old: old.replace(b"spec/world", b"../world"), "outside"),
        ("runs/1-qrm-both-seed0/run.json", lambda old: old[:99], "delete that folder"),
        ("runs/1-qrm-both-seed0/arrays.npz", lambda old: old[:99], "delete that folder"),
        ("runs/1-qrm-both-seed0/arrays.npz", lambda old: b"", "delete that folder"),
    ],
)
def test_damage_is_named(folder, name, spoil, message):
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    with pytest.raises(rmlang.RmlangError, match=message):
        rmlang.open_run(folder)


def test_a_stored_task_with_g_f_still_opens_and_resumes(tmp_path, monkeypatch):
    text = (FORMAT_1 / "spec" / "world.rm").read_text().replace('file("map.txt")', '"a@b"')
    text += "machine again = ltl { G F a }; learn qrm { steps = 500; seeds = 2 }"
    with pytest.raises(rmlang.RmlangError, match="only of the last step"):
        rmlang.loads(text)
    with monkeypatch.context() as patch:
        patch.setattr("rmlang.compiler.specs.refuse_recurrence", lambda task: None)
        rmlang.run(rmlang.loads(text), out=tmp_path / "run")
    results = rmlang.open_run(tmp_path / "run")
    assert results.spec_of(results[0]).machines["again"].states == ("q0", "done")
    shutil.rmtree(next((tmp_path / "run" / "runs").iterdir()))
    assert rmlang.run(resume=tmp_path / "run").missing == 0
