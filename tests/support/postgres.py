"""A throwaway PostgreSQL on a loopback port. It needs no pytest."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.waiting import wait_for

_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "200",
    "shared_buffers": "32MB",
    # Only a power cut would tell the difference.
    "fsync": "off",
    "full_page_writes": "off",
    # A deadlock that a test provokes should show at once.
    "deadlock_timeout": "200ms",
}


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory(prefix="towerwatch-postgres-") as folder:
        postgres = Postgres(Path(folder))
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.stop()


class Postgres:
    def __init__(self, folder):
        self._programs = _find_programs()
        self._data, self.log = folder / "data", folder / "log"
        self._process = None
        self._options = {"cwd": folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        command = [self._programs / "initdb", "--pgdata", self._data, "--username=towerwatch"]
        command += ["--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False, **self._options)
        if done.returncode:
            raise RuntimeError(f"initdb failed:\n{done.stdout.decode()}")

    def start(self):
        """After `stop`, this brings the same databases back on the same port."""
        command = [self._programs / "postgres", "-D", self._data, "-p", str(self.port)]
        command += [f"--{name}={value}" for name, value in _SETTINGS.items()]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, **self._options)
        wait_for(self._answers, "PostgreSQL to start")

    def stop(self):
        """At once, as a crash would: open transactions are lost, and committed ones are not."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
            self._process = None

    def create_database(self, like=None):
        """The URL of a new database: empty, or a copy of the one at the URL `like`."""
        name = f"db_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {_name_in(like or 'template1')}")
        return self._url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {_name_in(url)} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://towerwatch@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _answers(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()}")
        try:
            self._execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


def _name_in(url):
    return url.rpartition("/")[2]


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
