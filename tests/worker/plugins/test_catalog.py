"""A worker finds models in files and entry points, and no file can harm it or hide another."""

import asyncio
import sys

import pytest

import towerwatch
from towerwatch_worker.plugins.sources import File, Installed
from towerwatch_worker.supervisor.catalog import Catalog


def defining(*names):
    functions = [
        f"@towerwatch.register_model({name!r})\ndef build{number}(shape, classes): ...\n"
        for number, name in enumerate(names)
    ]
    return "import towerwatch\n" + "".join(functions)


def surveyed(folder, **files):
    for stem, code in files.items():
        (folder / f"{stem}.py").write_text(code)
    catalog = Catalog(folder)
    asyncio.run(catalog.refresh())
    return catalog


def test_broken_files_are_reported_and_hide_no_other(tmp_path, caplog):
    faults = {
        "a_syntax": ("def (", "SyntaxError: invalid syntax (a_syntax.py, line 1)"),
        "b_import": ("\nimport absent", "No module named 'absent' (line 2 of b_import.py)"),
        "c_exit": ("raise SystemExit(4)", "SystemExit: 4"),
        "d_crash": ("import os; os.kill(os.getpid(), 9)", "loaded it (Killed"),
        "e_hang": ("import signal; signal.raise_signal(signal.SIGALRM)", "not finished loading"),
        "f_plain": ("def build(shape, classes): ...", "no function with @towerwatch.register"),
    }
    good = "print('{}')\n" + defining("one", "two")
    catalog = surveyed(tmp_path, good=good, **{stem: code for stem, (code, _) in faults.items()})
    assert catalog.models == dict.fromkeys(["one", "two"], File(tmp_path / "good.py"))
    for stem, (_, said) in faults.items():
        (line,) = [line for line in caplog.messages if str(tmp_path / stem) in line]
        assert said in line
    assert "towerwatch_plugin_good" not in sys.modules


def test_a_name_defined_twice_is_left_out(tmp_path, caplog):
    catalog = surveyed(tmp_path, a=defining("same", "own"), b=defining("same", "again", "again"))
    assert list(catalog.models) == ["own"]
    assert f"defined by {tmp_path / 'a.py'} and by {tmp_path / 'b.py'}" in caplog.text


def test_files_can_share_code_without_registering_it_twice(tmp_path, caplog):
    user = "import _blocks, random\nfrom base import build0 as base\n" + defining("derived")
    (tmp_path / "._user.py").write_bytes(b"\x00\x05\x16\x07")
    files = {"base": defining("base"), "user": user, "_blocks": "", "_unused": "1 / 0"}
    assert list(surveyed(tmp_path, **files).models) == ["base", "derived"]
    assert [record for record in caplog.records if record.levelname != "INFO"] == []


def test_a_file_is_loaded_again_only_after_a_change(tmp_path):
    loads = tmp_path / "loads"
    counting = f"open({str(loads)!r}, 'a').write('x')\n" + defining("first")
    catalog = surveyed(tmp_path, first=counting, second="1 / 0")
    asyncio.run(catalog.refresh())
    assert (list(catalog.models), loads.read_text()) == (["first"], "x")

    (tmp_path / "first.py").unlink()
    (tmp_path / "second.py").write_text(defining("mended"))
    asyncio.run(catalog.refresh())
    assert list(catalog.models) == ["mended"]


def test_an_installed_package_offers_its_entry_points(tmp_path, monkeypatch, caplog):
    (tmp_path / "zoo.py").write_text("def lion(shape, classes): ...")
    metadata = tmp_path / "zoo-1.2.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: zoo\nVersion: 1.2\n")
    points = "[towerwatch.models]\nbig-cat = zoo:lion\nwhole = zoo\ngone = zoo:dodo\n"
    (metadata / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))

    assert surveyed(None).models == {"big-cat": Installed("big-cat", "zoo:lion", "zoo 1.2")}
    assert "the entry point zoo:dodo of zoo 1.2: AttributeError" in caplog.text
    assert "it must name a function, and names a module" in caplog.text


@pytest.mark.parametrize(
    ("name", "error"), [(print, TypeError), ("", ValueError), ("\0", ValueError)]
)
def test_the_decorator_refuses_what_cannot_be_a_name(name, error):
    with pytest.raises(error, match="name"):
        towerwatch.register_model(name)
