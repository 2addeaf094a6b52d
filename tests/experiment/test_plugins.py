import subprocess
import sys
from pathlib import Path

import pytest

from rmlang import RmlangError
from rmlang.experiment.plugins import load_plugins

EXAMPLES = Path(__file__).parents[2] / "examples"
RMLANG = Path(sys.executable).with_name("rmlang")


@pytest.mark.parametrize(
    ("plugin", "status"), [([], 1), (["vault"], 0), (["../examples/vault.py"], 0)]
)
def test_a_plugin_registers_an_environment(plugin, status):
    flags = [f"--plugin={name}" for name in plugin]
    done = subprocess.run([RMLANG, "check", "vault.rm", *flags], cwd=EXAMPLES, capture_output=True)
    assert done.returncode == status, done.stderr
    assert (b"--plugin MODULE" in done.stderr) == bool(status)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "there is no plugin `absent`"),
        ("absent.py", "there is no plugin file"),
        ("json.py", "rename the file"),
        ("raises.py", r"(?s)failed to load: ZeroDivisionError.*raises.py:2"),
        ("needs_more", "No module named 'absent'"),
    ],
)
def test_a_bad_plugin_is_explained(name, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("json.py").write_text("")
    Path("raises.py").write_text("\n1 / 0")
    Path("needs_more.py").write_text("import absent")
    with pytest.raises(RmlangError, match=message):
        load_plugins([name])
