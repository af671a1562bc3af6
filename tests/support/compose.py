"""Run docker-compose.yml's services as local processes, since the tests have no Docker engine.

Commands, variables and health checks are the file's. Volumes become folders and addresses become
loopback's, but only those that the service could reach in its container.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psycopg
from psycopg import sql
from ruamel.yaml import YAML

from tests.support.cluster import Cluster, Service, environment
from tests.support.ports import free_port
from tests.support.postgres import running_postgres
from tests.support.server import Api
from tests.support.waiting import wait_for
from towerwatch_cli.parts import FIRST_TOKEN

ROOT = Path(__file__).parents[2]
FILE = ROOT / "docker-compose.yml"
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PROGRAM = shutil.which("docker-compose")


def services(*profiles):
    """As Compose reads them, or without that program, as the file has them with defaults filled."""
    if PROGRAM:
        with tempfile.NamedTemporaryFile() as no_variables:  # in place of a developer's .env
            command = [PROGRAM, "--file", FILE, "--env-file", no_variables.name]
            command += [f"--profile={profile}" for profile in profiles]
            text = subprocess.check_output([*command, "config"], env=environment())
    else:
        text = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", FILE.read_text())
    return {
        name: service
        for name, service in YAML(typ="safe").load(text)["services"].items()
        if set(service.get("profiles", [])) <= set(profiles)
    }


def mounts(service):
    """Each volume's name by its path. Versions of Compose print them in two ways."""
    pairs = (
        one.split(":")[:2] if isinstance(one, str) else (one["source"], one["target"])
        for one in service["volumes"]
    )
    return {path: volume for volume, path in pairs}


def networks(service):
    return set() if "network_mode" in service else set(service.get("networks") or ["default"])


class Stack(Cluster):
    def __init__(self, folder, *profiles):
        self._declared = services(*profiles)
        self._resources = ExitStack()
        self.running, self.token = {}, None
        super().__init__(folder)

    def _start_server(self):
        """Only finds it a port: `up` starts it."""
        self._postgres = self._resources.enter_context(running_postgres())
        self._ports = {"8470": free_port(), "5432": self._postgres.port}
        self.url = f"http://127.0.0.1:{self._ports['8470']}"
        self.api = self._resources.enter_context(Api(self.url))
        self._programs = [Path(sys.executable).parent]

    def __exit__(self, *failure):
        with self._resources:
            super().__exit__(*failure)

    def up(self, name):
        """Start it after what it depends on, and wait until it is healthy or has succeeded."""
        if name in self.running:
            return
        service = self._declared[name]
        for needed, how in service.get("depends_on", {}).items():
            checked = "healthcheck" in self._declared[needed]
            assert (
                how["condition"] == f"service_{'healthy' if checked else 'completed_successfully'}"
            )
            self.up(needed)
        process = self.running[name] = self._launch(name)
        if "healthcheck" not in service:
            assert process.process.wait() == 0, process.output
            return

        def healthy():
            assert process is None or process.process.poll() is None, process.output
            return self.is_healthy(name)

        wait_for(healthy, f"{name} to be healthy", interval=0.5)
        if name == "server" and self.token is None:
            self.sign_in(process.says(FIRST_TOKEN))

    def sign_in(self, token):
        self.token = token
        self.api.headers["Authorization"] = f"Bearer {token}"

    def down(self):
        """SIGTERM to each in turn, dependants first. The volumes stay, and so PostgreSQL does."""
        for name, process in reversed(list(self.running.items())):
            if process is not None:
                if process.process.poll() is None:
                    process.process.terminate()
                assert process.process.wait() == 0, process.output
                del self.running[name]

    def is_healthy(self, name):
        kind, *words = self._declared[name]["healthcheck"]["test"]
        command = {"CMD": words, "CMD-SHELL": ["sh", "-c", *words]}[kind]
        return self.execute(name, *(self._local(name, word) for word in command)).returncode == 0

    def execute(self, name, *command):
        """As `docker compose exec` does."""
        options = {"env": self._environment(name), "capture_output": True, "text": True}
        return subprocess.run(command, check=False, **options)

    def volume(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def _launch(self, name):
        if self._declared[name].get("image", "").startswith("postgres:"):
            return self._initialise_postgres(self._environment(name))
        command = [self._local(name, word) for word in self._declared[name]["command"]]
        log = self.folder / f"{name}.log"
        self._services.append(Service(command, log, self._environment(name)))
        return self._services[-1]

    def _initialise_postgres(self, variables):
        """What the image does with its variables at the first start."""
        user, database = (sql.Identifier(variables[f"POSTGRES_{key}"]) for key in ("USER", "DB"))
        password = Path(variables["POSTGRES_PASSWORD_FILE"]).read_text().rstrip("\n")
        with psycopg.connect(self._postgres.create_database(), autocommit=True) as connection:
            connection.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(user, password))
            connection.execute(sql.SQL("CREATE DATABASE {}").format(database))
            (rules,) = connection.execute("SHOW hba_file").fetchone()
            Path(rules).write_text("host all all 127.0.0.1/32 scram-sha-256\n")
            connection.execute("SELECT pg_reload_conf()")
            query = "SELECT setting FROM pg_config WHERE name = 'BINDIR'"
            self._programs += connection.execute(query).fetchone()

    def _environment(self, name):
        service = self._declared[name]
        of_image = re.findall(r"^ENV (TOWERWATCH_HOME)=(\S+)", DOCKERFILE, re.MULTILINE)
        variables = {key: path for key, path in of_image if path in mounts(service)}
        variables |= service.get("environment", {})
        local = {key: self._local(name, value) for key, value in variables.items()}
        path = os.pathsep.join(map(str, [*self._programs, os.environ["PATH"]]))
        return environment(PATH=path, HOME=str(self.folder), **local)

    def _local(self, name, text):
        service = self._declared[name]

        def folder(match):
            (path,) = (path for path in mounts(service) if match[0].startswith(path))
            return f"{self.volume(mounts(service)[path])}{match[0].removeprefix(path)}"

        def host(match):
            assert networks(service) & networks(self._declared[match[0]]), f"no way to {match[0]}"
            return "127.0.0.1"

        text = re.sub(r"(?<=[/@])[a-z]+(?=:\d)", host, text.replace("0.0.0.0", "127.0.0.1"))
        text = re.sub(r"(?<=[:=])\d{4}\b", lambda match: str(self._ports[match[0]]), text)
        return re.sub(r"(?<!\S)/\S+", folder, text)
