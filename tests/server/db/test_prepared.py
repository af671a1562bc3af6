"""What goes straight to SQLite's driver behaves as it does through SQLAlchemy."""

import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa

from towerwatch_server.db.database import Database
from towerwatch_server.db.schema import Json

things = sa.Table(
    "things",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("flag", sa.Boolean, nullable=False, default=True),
    sa.Column("facts", Json),
    sa.Column("other", sa.ForeignKey("things.id", deferrable=True, initially="DEFERRED")),
)


@pytest.fixture
def db(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/db")) as opened:
        things.create(opened.engine)
        yield opened


@pytest.mark.parametrize("facts", [None, {"é": [1, float("nan")]}, "text"])
def test_values_and_defaults_are_converted_alike(db, facts):
    with db.write() as tx:
        tx.execute(things.insert().values(id=1, facts=facts))
        tx.add(things, id=2, facts=facts)
        stored = tx.all(sa.text("SELECT flag, facts FROM things"))
        assert stored[0] == stored[1]
        usual = tx.one(things.select().filter_by(id=1))
        assert repr(tx.get(things, 1)._asdict()) == repr(usual._asdict())


def test_errors_are_sqlalchemy_s_and_quote_no_value(db):
    with db.write() as tx:
        tx.add(things, id=1)
        with pytest.raises(sa.exc.IntegrityError) as raised:
            tx.add(things, id=1, facts="private")
        assert "private" not in str(raised.value)
        with pytest.raises(sa.exc.NoResultFound):
            tx.get(things, 2)


def test_a_commit_that_fails_leaves_nothing_to_the_next_writer(db):
    committed = []

    def write(**values):
        with db.write() as tx:
            tx.add(things, **values)
            tx.after_commit.append(lambda: committed.append(values["id"]))

    with pytest.raises(sa.exc.IntegrityError):
        write(id=1, other=7)
    write(id=2)
    with db.read() as tx:
        assert tx.scalars(sa.select(things.c.id)) == committed == [2]


def test_the_writer_flushes_each_commit(tmp_path):
    """No kill can show this: only a power cut would. The tests' own process does not flush."""
    program = (
        "import sys, sqlalchemy as sa; from towerwatch_server.db.database import Database\n"
        "with Database(sys.argv[1]).write() as tx: print(tx.scalar(sa.text('PRAGMA synchronous')))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, f"sqlite:///{tmp_path}/db"])
    assert int(printed) == 2  # FULL
