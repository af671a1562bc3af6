"""The database that keeps an import's memory from growing with its examples."""

import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.worker.importers.uploads import Import, encoded, noise, zip_of
from towerwatch_worker.importers import decoding, job
from towerwatch_worker.importers.ledger import name_from, name_key, open_ledger

parts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=3)
names = st.lists(parts, min_size=1, max_size=3).map(tuple)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(names))
def test_keys_sort_as_names_do(names):
    assert [name_from(key) for key in sorted(map(name_key, names))] == sorted(names)


def test_it_spills_into_its_folder_and_leaves_nothing(tmp_path):
    (folder := tmp_path / "Ann's").mkdir()
    with open_ledger(folder) as ledger:
        ledger.execute(f"INSERT INTO {ledger.new_table('data')} VALUES (zeroblob(8000000))")
        links = list(Path("/proc/self/fd").iterdir())
        assert folder in {link.resolve().parent for link in links}
    assert list(folder.iterdir()) == []


def test_a_full_disk_is_the_machines_fault(tmp_path):
    def overfill():
        with open_ledger(tmp_path) as ledger:
            ledger.execute("PRAGMA max_page_count = 5")
            ledger.execute(f"INSERT INTO {ledger.new_table('data')} VALUES (zeroblob(100000))")

    with pytest.raises(OSError, match="disk is full"):
        overfill()


@pytest.mark.heavy
def test_memory_holds_neither_the_files_nor_the_rows_of_a_manifest(tmp_path, monkeypatch):
    # The buffers, whose size is fixed, would hide so few examples.
    monkeypatch.setattr(decoding, "_BATCH_FILES", 8)
    monkeypatch.setattr(job, "_SPOOL_BUFFER", 4096)
    files = {f"all/{n}.png": encoded(noise(str(n), (32, 32))) for n in range(1500)}
    rows = "".join(f"/moved/{name},{n % 2}\n" for n, name in enumerate(files))
    run = Import(tmp_path, zip_of(files | {"labels.csv": f"path,label\n{rows}"}), threads=1)
    tracemalloc.start()
    try:
        job.run_import(run.job, run.context)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1500 * len(files)
