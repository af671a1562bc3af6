"""A release's stored data: one archive with a home, its backup and a spool, and their answers."""

import json
import lzma
import re
import socket
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.releases import filling, questions
from tests.support.server import Api, running_server
from towerwatch.wire.access import SECRET
from towerwatch_server.backups.taking import back_up
from towerwatch_server.settings import ServerSettings

ARCHIVE, ANSWERS = "stored.tar.xz", "answers.json.xz"


def record(release):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        stored, settings = scratch / "stored", ServerSettings(scratch / "stored/home")
        stored.mkdir()
        with running_server(
            settings.home, with_duties=False, auth=True, lease_seconds=12
        ) as server:
            filling.fill(server, scratch)
            with Api(server.url, token=filling.TOKEN) as api, root_of(server) as root:
                answers = questions.answers_of(api, root)
            with server.backend.db.read() as tx:
                text = json.dumps({"time": tx.now, "answers": answers}, indent=0)
        _forget_place(settings)
        back_up(settings, stored / "backup")
        filling.leave_spool(stored / "spool", scratch)

        assert not (found := traces(stored, text)), f"Not fit to publish: {found}"
        (release / ANSWERS).write_bytes(lzma.compress(text.encode()))
        with tarfile.open(release / ARCHIVE, "w:xz") as archive:
            for file in _files_in(stored):
                archive.add(file, file.relative_to(stored), filter=_anonymous)


def unpack(release, folder):
    with tarfile.open(release / ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def recorded(release):
    """The server's `time` then, and its `answers` by question."""
    return json.loads(lzma.decompress((release / ANSWERS).read_bytes()))


def root_of(server):
    return Api(server.url, "", filling.TOKEN)


def traces(folder, answers):
    """What the stored files and the answers' text tell of this machine, and any token in them."""
    with closing(sqlite3.connect(ServerSettings(folder / "home").sqlite_file)) as db:
        texts = {"the answers": answers, "the database": "\n".join(db.iterdump())}
    host = re.compile(rf"\b{re.escape(socket.gethostname())}\b")
    # In binary files a short name would turn up by chance.
    found = [(name, "the host's name") for name, text in texts.items() if host.search(text)]
    texts |= {file.name: file.read_bytes().decode("latin-1") for file in _files_in(folder)}
    places = [Path.home(), Path(__file__).parents[2], sys.prefix, tempfile.gettempdir()]
    for name, text in texts.items():
        found += [(name, str(place)) for place in places if f"{place}/" in text]
        found += [(name, "a token")] * bool(SECRET.search(text))
    return found


def _files_in(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file())


def _forget_place(settings):
    """To the next server, the home has been moved from there."""
    with closing(sqlite3.connect(settings.sqlite_file, isolation_level=None)) as db:
        db.execute("UPDATE blob_store SET place = '/srv/towerwatch/blobs'")
        db.execute("VACUUM")


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
