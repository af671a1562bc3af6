"""This version's record leaves nothing out. A version in development has none to look at."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.releases import homes, questions
from tests.releases.folders import RELEASES
from towerwatch import __version__
from towerwatch_server.db.schema import metadata
from towerwatch_server.settings import ServerSettings

WITHOUT_ROWS = {
    "attempt_blobs": "It has rows only between a worker's upload and the report that names it",
    "attempt_inputs": "It has rows only while an attempt is open",
    "attempt_partners": "It needs a run on several machines",
}
SAFETENSORS = {
    *("data set index", "case", "mask", "training state", "example table"),
    *("scored examples", "scored cases", "predicted items", "segmented item"),
}
ADVICE = "If this version is published, go on to the next one's .dev0. If not, record it again."


@pytest.fixture(
    params=[one for one in RELEASES if one.name == __version__], ids=lambda _: __version__
)
def release(request):
    return request.param


def test_this_version_is_recorded_unless_it_is_in_development():
    newest = RELEASES[-1].name if RELEASES else None
    assert ".dev" in __version__ or newest == __version__, "Run `python -m tests.releases.record`."


def test_every_table_has_rows(stored):
    with closing(sqlite3.connect(ServerSettings(stored / "home").sqlite_file)) as db:

        def has(rows):
            return db.execute(f"SELECT 1 FROM {rows}").fetchone() is not None

        known = {name for name in metadata.tables if has(f"sqlite_master WHERE name = '{name}'")}
        empty = metadata.tables.keys() - set(filter(has, known))
        assert empty <= WITHOUT_ROWS.keys(), f"Have filling.py make their rows. {ADVICE}"
        assert has("chunks WHERE superseded")
        assert has("checkpoints WHERE pinned")


def test_every_kind_of_array_file_is_stored(stored):
    files = b"".join(file.read_bytes() for file in stored.glob("home/blobs/*/*"))
    kinds = re.findall(rb'\\"kind\\": \\"([a-z ]+)\\", \\"version', files)
    assert {kind.decode() for kind in kinds} >= SAFETENSORS


def test_every_route_that_reads_has_an_answer(release):
    paths = questions.unanswered(homes.recorded(release)["answers"])
    assert paths == [], f"Have questions.py ask them. {ADVICE}"


def test_it_is_small(release):
    assert sum(file.stat().st_size for file in release.iterdir()) < 750_000
