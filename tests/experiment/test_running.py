import errno
import json
import logging
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import rmlang
from rmlang import RmlangError
from rmlang.experiment import train as training
from rmlang.experiment.run import Unfinished
from rmlang.files.records import record_of

CORRIDOR = '''
const prize = 1
environment grid { map = """a.@.b"""; horizon = 30 }
labels { a = at "a"; b = at "b" }
machine both {
  start first
  final done
  first -> second on a
  second -> done on b reward prize
}
defaults { steps = 3000 }
learn qrm {}
learn plain = qlearning { memory = labels }
'''


@pytest.fixture(scope="module")
def spec():
    return rmlang.loads(CORRIDOR)


def findings(results):
    """All that the runs hold, but for the time they took."""
    records = [record_of(run, []) for run in results]
    return [
        (json.dumps(record | {"seconds": 0}), {name: one.tolist() for name, one in arrays.items()})
        for record, arrays in records
    ]


def failing_on(monkeypatch, seeds, failure):
    train = training.train

    def flaky(job, progress):
        if job.seed in seeds:
            raise failure
        return train(job, progress)

    monkeypatch.setattr(training, "train", flaky)


def test_runs_every_block_and_seed_and_saves_nothing(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = rmlang.run(spec, seeds=np.int64(2), seed=5)
    assert [(run.learn, run.seed) for run in results] == [
        (learn, seed) for learn in ("qrm", "plain") for seed in (5, 6)
    ]
    assert [run.value for run in results] == pytest.approx([0.95**5] * 4)
    assert results.ok
    assert not list(tmp_path.iterdir())
    assert findings(pickle.loads(pickle.dumps(results))) == findings(results)


def test_a_sweep_is_the_product_of_constants_and_settings(spec):
    sweep = {"prize": ["1", 2.5, "1"], "epsilon": np.array([0.1, 0.5])}
    results = rmlang.run(spec, only="qrm", sweep=sweep)
    points = [(1, 0.1), (1, 0.5), (2.5, 0.1), (2.5, 0.5)]
    assert [tuple(run.sweep.values()) for run in results] == points
    assert [(run.constants["prize"], run.settings.epsilon) for run in results] == points
    assert [run.optimum for run in results] == pytest.approx([p * 0.95**5 for p, _ in points])


def test_a_block_that_does_not_take_a_swept_setting_runs_once(spec):
    results = rmlang.run(spec, sweep={"shaping": [False, "true"]}, steps=100)
    assert [(run.learn, run.sweep) for run in results] == [
        ("qrm", {"shaping": False}),
        ("plain", {}),
        ("qrm", {"shaping": True}),
    ]


def test_only_qrm_learns_its_tasks_together():
    text = CORRIDOR.replace("steps = 3000", "steps = 500; task = all")
    text += "machine left { start s; final f; s -> f on a reward 1 }"
    together, _, alone, other = rmlang.run(rmlang.loads(text))[:]
    assert (together.task, alone.task, other.task) == ("both", "both", "left")
    assert findings([alone]) == findings(rmlang.run(rmlang.loads(CORRIDOR), steps=500)[1:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "qmr"}, "did you mean `qrm`"),
        ({"sweep": {"price": [1]}}, "did you mean `prize`"),
        ({"sweep": {"prize": ["much"]}}, "must be a finite number"),
        ({"sweep": {"prize": []}}, "has no values"),
        ({"sweep": {"epsilon": [2]}}, "between 0 and 1"),
        ({"sweep": {"noise": [1]}}, "no `learn` block here takes"),
        ({"sweep": {"steps": [5]}, "steps": 9}, "both given and swept"),
        ({"seeds": 0}, "at least 1"),
        ({"steps": 2.5}, "whole number"),
        ({"seeds": 10**9}, "more runs than the limit"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(spec, tmp_path, options, message):
    with pytest.raises(RmlangError, match=message):
        rmlang.run(spec, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_a_spec_without_a_learn_block_is_told_what_to_add():
    with pytest.raises(RmlangError, match=r"add `learn qrm \{\}`"):
        rmlang.run(rmlang.loads(CORRIDOR.partition("defaults")[0]))


def test_a_saved_run_opens_as_it_was(tmp_path):
    spec = rmlang.loads(CORRIDOR + "learn jirp {}")
    results = rmlang.run(spec, seeds=2, sweep={"prize": [1, 3]}, save_traces=True, out=tmp_path)
    opened = rmlang.open_run(tmp_path)
    assert findings(opened) == findings(results)
    assert str(opened) == str(results)
    assert opened[-1].learned.equivalent
    assert len(opened[-1].traces.letters) == 3000


def test_a_run_never_overwrites_anything(spec, tmp_path):
    folders = [rmlang.run(spec, steps=100, out=tmp_path, numbered=True).folder for _ in "ab"]
    assert [folder.name for folder in folders] == ["string-1", "string-2"]
    before = (folders[0] / "result.json").read_bytes()
    with pytest.raises(RmlangError, match="--resume"):
        rmlang.run(spec, out=folders[0])
    assert (folders[0] / "result.json").read_bytes() == before


def test_a_folder_resumes_alone_wherever_its_files_were(tmp_path, monkeypatch):
    home, far = tmp_path / "home" / "specs", tmp_path / "far"
    for folder in home, far:
        folder.mkdir(parents=True)
    (far / "short.txt").write_text("a@b")
    (far / "long.txt").write_text("a...@.b")
    (far / "world.rm").write_text(
        'const chart = "short.txt"\n'
        + CORRIDOR.partition("defaults")[0].replace('"""a.@.b"""', "file(chart)")
    )
    (home.parent / "middle.rm").write_text(f'import "{(far / "world.rm").as_posix()}"')
    (home / "main.rm").write_text('import "../../home/middle.rm"\nlearn qrm { steps = 500 }')
    monkeypatch.chdir(home)
    sweep = {"chart": ["short.txt", "long.txt"]}
    whole = rmlang.run("main.rm", set={"prize": 2}, sweep=sweep, out=tmp_path / "out")
    assert [run.optimum for run in whole] == pytest.approx([2 * 0.95**2, 2 * 0.95**9])

    monkeypatch.chdir(tmp_path)
    for gone in home.parent, far, tmp_path / "out" / "runs":
        shutil.rmtree(gone)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert findings(rmlang.run(resume=moved)) == findings(whole)


def test_resuming_takes_the_same_request_and_no_other(spec, tmp_path):
    options = {"seeds": 2, "steps": 100, "sweep": {"epsilon": ["0.10"]}, "set": {"prize": "2"}}
    first = rmlang.run(spec, out=tmp_path, **options)
    again = rmlang.run(spec, resume=tmp_path, **options)
    assert [run.seconds for run in again] == [run.seconds for run in first]
    for change in {"seeds": 3}, {"set": {"prize": 1}}, {"spec": rmlang.loads(CORRIDOR + "#")}:
        with pytest.raises(RmlangError, match=r"another|not the spec"):
            rmlang.run(resume=tmp_path, **change)
    (tmp_path / "spec" / "spec.rm").write_text(CORRIDOR.replace("30", "31"))
    with pytest.raises(RmlangError, match="was changed"):
        rmlang.run(resume=tmp_path)


def test_one_failed_seed_keeps_the_others(spec, tmp_path, monkeypatch, caplog):
    whole = rmlang.run(spec, only="qrm", seeds=4)
    with monkeypatch.context() as patch:
        failing_on(patch, {1, 2}, ZeroDivisionError("oops"))
        results = rmlang.run(spec, only="qrm", seeds=4, out=tmp_path)
    assert ([run.seed for run in results], results.missing, results.ok) == ([0, 3], 2, False)
    (told,) = results.errors
    assert "ZeroDivisionError: oops" in told.message
    assert told.notes == ("in qrm on both, seeds 1, 2",)
    assert "oops" in caplog.text
    assert findings(rmlang.run(resume=tmp_path)) == findings(whole)


def test_where_every_seed_fails_there_is_an_error_and_no_folder(spec, tmp_path, monkeypatch):
    failing_on(monkeypatch, {0}, MemoryError())
    with pytest.raises(RmlangError, match="more memory"):
        rmlang.run(spec, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_interrupt_keeps_the_finished_seeds(spec, tmp_path, monkeypatch, caplog):
    failing_on(monkeypatch, {2}, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt), caplog.at_level(logging.WARNING):
        rmlang.run(spec, seeds=3, out=tmp_path)
    assert "2 of 6 runs are saved" in caplog.text
    stored = json.loads((tmp_path / "result.json").read_text())
    assert (len(stored["runs"]), stored["missing"], stored["ok"]) == (2, 4, False)


def test_a_folder_that_cannot_be_written_is_refused_before_training(spec, tmp_path, monkeypatch):
    failing_on(monkeypatch, {0}, KeyboardInterrupt())
    (tmp_path / "file").touch()
    for out in tmp_path / "file", tmp_path / "file" / "below":
        with pytest.raises(RmlangError, match="cannot write"):
            rmlang.run(spec, out=out)


@pytest.mark.parametrize("writes_left", range(0, 11, 2))
def test_a_full_disk_loses_nothing(spec, tmp_path, monkeypatch, writes_left):
    whole, write, out = rmlang.run(spec, seeds=2), Path.write_bytes, tmp_path / "out"
    writes = iter(range(writes_left))

    def filling(path, data):
        if next(writes, None) is None:
            write(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    with monkeypatch.context() as patch, pytest.raises(RmlangError, match="No space") as raised:
        patch.setattr(Path, "write_bytes", filling)
        rmlang.run(spec, seeds=2, out=out)
    assert not list(tmp_path.rglob("*.partial"))
    if not writes_left:
        assert not out.exists()
        return
    assert isinstance(raised.value, Unfinished)
    in_hand = findings(raised.value.results)
    assert in_hand
    assert in_hand == findings(whole)[: len(in_hand)]
    assert findings(rmlang.run(resume=out)) == findings(whole)
