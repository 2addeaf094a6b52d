"""Files, imports, constants and experiments."""

import pickle

import numpy as np
import pytest

import rmlang
from rmlang import limits
from rmlang.api.load import as_spec
from rmlang.model.settings import Settings

CONSTANTS = 'const n = 1; const twice = 2 * n; const hard = false; const name = "a"'


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.rm"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder / "main.rm"


def test_imports_are_relative_count_once_and_leave_experiments_behind(tmp_path):
    main = write(
        tmp_path,
        main='import "lib/task.rm" with size = base + 1\nimport "lib/../lib/world.rm"\n'
        "const base = 2",
        lib__task='import "world.rm" with size = 9, cost = 4\ndefaults { steps = 1 }\nlearn qrm {}',
        lib__world="const size = 1; const cost = 0",
    )
    spec = rmlang.load(main)
    assert (spec.constants, spec.learns) == ({"size": 3, "cost": 4, "base": 2}, ())
    assert len(spec.included) == 2
    assert rmlang.load(main, {"size": "7"}).constants["size"] == 7


def test_reload_reads_no_file_and_keeps_earlier_overrides(tmp_path):
    (tmp_path / "map.txt").write_text("@..")
    world = f'{CONSTANTS}\nenvironment grid {{ map = file("map.txt"); horizon = twice }}'
    spec = rmlang.load(write(tmp_path, main='import "world.rm"', world=world), {"hard": True})
    for path in tmp_path.iterdir():
        path.unlink()
    again = as_spec(pickle.loads(pickle.dumps(spec)), {"n": 4})
    assert (again.mdp.horizon, again.overrides) == (8, {"n": 4, "hard": True})


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("n", "0.1", 0.1),
        ("n", "-1", -1),
        ("n", "1e6", 1_000_000),
        ("n", np.int64(3), 3),
        ("n", np.float32(0.5), 0.5),
        ("hard", "true", True),
        ("name", "12", "12"),
        ("name", '"b c"', "b c"),
    ],
)
def test_set(name, given, value):
    assert repr(rmlang.loads(CONSTANTS, {name: given}).constants[name]) == repr(value)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("twise", 1),
        ("n", "0,5"),
        ("n", "nan"),
        ("n", 1e999),
        ("n", True),
        ("hard", "1"),
        ("name", 3),
        ("epsilon", "0.2"),
        ("steps", 100),
        ("discount", 0.9),
    ],
)
def test_set_errors(name, given, snapshot):
    with pytest.raises(rmlang.RmlangError) as caught:
        rmlang.loads(CONSTANTS, {name: given})
    assert str(caught.value) == snapshot


@pytest.mark.parametrize("path", ["wrld.rm", "latin.rm", "wide.rm", "folder", "large.rm"])
def test_files_that_cannot_be_read(path, tmp_path, monkeypatch, snapshot):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    write(tmp_path, world="", large="#" * 101, folder__inner="")
    (tmp_path / "latin.rm").write_text("# café", encoding="latin-1")
    (tmp_path / "wide.rm").write_text("# a", encoding="utf-16-le")
    with pytest.raises(rmlang.RmlangError) as caught:
        rmlang.loads(f'import "{path}"')
    assert str(caught.value) == snapshot


def test_import_depth(tmp_path):
    write(tmp_path, **{f"f{i}": f'import "f{i + 1}.rm"' for i in range(40)})
    with pytest.raises(rmlang.RmlangError, match="limit of 32"):
        rmlang.load(tmp_path / "f0.rm")


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"const c{i} = c{i + 1}\n" for i in range(500)) + "const c500 = 1",
        "".join(f"def d{i} = (d{i + 1} in {{true}})\n" for i in range(500))
        + "def d500 = true; const c = d0",
        "environment mdp { var n: 0..1 = 0; action a { n = n" + " * n" * 2000 + " } }",
    ],
    ids=["constants", "definitions", "product"],
)
def test_long_chains_are_refused(text):
    with pytest.raises(rmlang.RmlangError, match="limit of 100"):
        rmlang.loads(text)


def test_a_constant_does_not_fail_on_the_branch_not_taken():
    text = "const n = 0; const a = if n > 0 then 1 / n else 7; const b = n > 0 & 4 // n == 2"
    assert rmlang.loads(text).constants == {"n": 0, "a": 7, "b": False}


def test_defaults_reach_the_blocks_that_can_use_them():
    learns = rmlang.loads("""
        labels { a }
        machine one { start p }; machine two { start p }
        advice x = regex { a }; advice y = regex { a a }
        defaults { steps = 1e3; noise = 0; task = two }
        learn qrm { task = all; shaping = true }
        learn qlearning { memory = labels; steps = 5 }
        learn srmi { task = two, one }
        learn advisorl {}
        learn mine = active {}
    """).learns

    def changed(settings):
        return Settings(**{n: v for n, v in vars(settings).items() if v != getattr(Settings, n)})

    assert [(one.name, one.algorithm, one.tasks, changed(one.settings)) for one in learns] == [
        ("qrm", "qrm", ("one", "two"), Settings(steps=1000, plan=False, shaping=True)),
        ("qlearning", "qlearning", ("two",), Settings(steps=5, memory="labels")),
        ("srmi", "srmi", ("two", "one"), Settings(steps=1000)),
        ("advisorl", "advisorl", ("two",), Settings(steps=1000, advice=("x", "y"))),
        ("mine", "active", ("two",), Settings(steps=1000)),
    ]
