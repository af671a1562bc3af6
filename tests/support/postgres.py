"""A throwaway PostgreSQL on a loopback port. It needs no pytest."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.cluster import is_running
from tests.support.ports import free_port
from tests.support.waiting import wait_for

_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
}
_FOR_TESTS = {
    "max_connections": "200",
    "shared_buffers": "32MB",
    # Only a power cut would tell the difference.
    "fsync": "off",
    "full_page_writes": "off",
    # A deadlock that a test provokes should show at once.
    "deadlock_timeout": "200ms",
}


@contextmanager
def running_postgres(*, stock=False):
    """`stock` leaves its settings, durability among them, as they come."""
    with tempfile.TemporaryDirectory(prefix="towerwatch-postgres-") as folder:
        postgres = Postgres(Path(folder), stock=stock)
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.stop()


class Postgres:
    def __init__(self, folder, *, stock=False):
        self._settings = _SETTINGS if stock else _SETTINGS | _FOR_TESTS
        self._programs = _find_programs()
        self._data, self.log = folder / "data", folder / "log"
        self._process = None
        self._options = {"cwd": folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.port = free_port()
        command = [self._programs / "initdb", "--pgdata", self._data, "--username=towerwatch"]
        command += ["--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False, **self._options)
        if done.returncode:
            raise RuntimeError(f"initdb failed:\n{done.stdout.decode()}")
        # Only the tests' own role gets in without a password.
        rules = "host all towerwatch 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (self._data / "pg_hba.conf").write_text(rules)

    def start(self):
        """After `stop`, this brings the same databases back on the same port."""
        command = [self._programs / "postgres", "-D", self._data, "-p", str(self.port)]
        command += [f"--{name}={value}" for name, value in self._settings.items()]
        with self.log.open("ab") as log:
            self._process = psutil.Popen(command, stdout=log, **self._options)
        wait_for(self._answers, "PostgreSQL to start")

    def stop(self, how="immediate"):
        """`fast` is a clean shutdown. `immediate` and `kill` are crashes, and need recovery."""
        if self._process is None:
            return
        if how == "kill":
            with self.frozen() as processes:
                _signal(processes, signal.SIGKILL)
            self._process.wait()
            wait_for(lambda: not any(map(is_running, processes)), "PostgreSQL's processes to end")
        else:
            self._process.send_signal({"fast": signal.SIGINT, "immediate": signal.SIGQUIT}[how])
            self._process.wait()
        self._process = None

    @contextmanager
    def stopped(self, how="immediate"):
        self.stop(how)
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Its port and its connections stay open, and nothing is answered."""
        self._process.suspend()
        processes = [self._process, *self._process.children()]
        _signal(processes, signal.SIGSTOP)
        try:
            yield processes
        finally:
            _signal(processes, signal.SIGCONT)

    def create_database(self, like=None, options=""):
        """The URL of a new database: empty, or a copy of the one at the URL `like`."""
        name = f"db_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {name_in(like or 'template0')} {options}")
        return self._url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {name_in(url)} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://towerwatch@127.0.0.1:{self.port}/{name}"

    def execute(self, statement, *values):
        """The first column of its rows, if it has any."""
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.description and [row[0] for row in cursor]

    def sessions(self, url, where="true"):
        """The `application_name` of each session on that database."""
        query = f"SELECT application_name FROM pg_stat_activity WHERE datname = %s AND {where}"
        return self.execute(query, name_in(url))

    def blocked(self, url):
        """The same of those that wait for a lock."""
        return self.sessions(url, "wait_event_type = 'Lock'")

    def end_sessions(self, url):
        query = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s"
        self.execute(query, name_in(url))

    def _answers(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()}")
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def holding(url, table, where="true"):
    """Keep those rows locked, so that whoever writes to them waits."""
    with psycopg.connect(url, application_name="test") as connection:
        assert connection.execute(f"SELECT 1 FROM {table} WHERE {where} FOR UPDATE").fetchall()
        yield


def name_in(url):
    return url.rpartition("/")[2]


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _find_programs():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    # Debian keeps the server's programs off PATH, in a folder for each version.
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    if newest := max(installed, key=lambda path: float(path.parts[-3]), default=None):
        return newest.parent
    raise RuntimeError(
        "These tests start a PostgreSQL of their own, and `initdb` is not on PATH. Install "
        "PostgreSQL (`apt install postgresql`), or run `make test-quick`, which does without."
    )
