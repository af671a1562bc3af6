"""Two servers as real processes, on PostgreSQL and S3, with tokens, behind the manual's nginx."""

import signal
import sys
from contextlib import ExitStack
from functools import partial

from prometheus_client.parser import text_string_to_metric_families

from tests.support.cluster import Cluster, Service, environment
from tests.support.nginx import running_nginx
from tests.support.postgres import holding
from tests.support.records import events_of
from tests.support.server import Api
from tests.support.waiting import wait_for
from tests.web.reading import button
from towerwatch_cli.parts import FIRST_TOKEN, READY

BROKEN_REQUEST = "net::ERR_INCOMPLETE|status of 50[23]"
"""What a browser's console says of a server or a database that has gone."""

_SCRIPT = """
import signal, threading, towerwatch
enough, step = threading.Event(), 0
signal.signal(signal.SIGUSR1, lambda *_: enough.set())
with towerwatch.track("scripts", "throughout") as run:
    print("Logging to", run.id, flush=True)
    while not enough.wait(0.02):
        run.log({"square": (step := step + 1) ** 2}, step=step)
print("Last step", step)
"""


class Member:
    """A server, reached without the proxy."""

    def __init__(self, service, token):
        self.service, self.url = service, service.says(READY)
        service.command[-1] = self.url.rpartition(":")[2]
        self.api = Api(self.url, token=token)

    def points_stored(self):
        families = text_string_to_metric_families(self.api.get(f"{self.url}/metrics").text)
        return next(one for one in families if one.name == "towerwatch_points").samples[0].value


class Script(Service):
    """A tracked script that logs until it is told to finish."""

    def finish_and_check(self, api):
        run = "/runs/" + self.says("Logging to ")
        self.process.send_signal(signal.SIGUSR1)
        steps = list(range(1, int(self.says("Last step ")) + 1))
        series = api.read(f"{run}/series", name="square")
        assert (series["steps"], series["values"]) == (steps, [step**2 for step in steps])
        states = [data["state"] for name, data in events_of(api, run) if name == "state"]
        assert states == ["running", "succeeded"]


class TwoServers(Cluster):
    """`url` and `api` are the proxy's."""

    def _start_server(self, postgres, bucket, *flags):
        self._postgres, self._database = postgres, postgres.create_database()
        self._stack = ExitStack()
        try:
            self._start_all(bucket, flags)
        except BaseException as failure:
            self.__exit__(failure)
            raise

    def _start_all(self, bucket, flags):
        # At the same moment, on an empty database and an empty bucket.
        services = [self._start_member(number, bucket, flags) for number in range(2)]
        for service in services:
            service.says(READY)
        [first] = [service for service in services if FIRST_TOKEN in service.output]
        self.token = first.says(FIRST_TOKEN)
        self.servers = [Member(service, self.token) for service in services]
        for server in self.servers:
            self._stack.enter_context(server.api)
        proxy = running_nginx(self.folder / "nginx", *(server.url for server in self.servers))
        self.url = self._stack.enter_context(proxy) + "/towerwatch"
        self.api = Api(self.url, token=self.token)
        self.variables = {
            "SSL_CERT_FILE": str(self.folder / "nginx" / "towerwatch.pem"),
            "TOWERWATCH_TOKEN": self._new_token("member"),
        }

    def _start_member(self, number, bucket, flags):
        command = ["server", "--root-path", "/towerwatch", "--allowed-host", "localhost", *flags]
        command += ["--database", f"{self._database}?application_name={number}"]
        command += ["--home", self.folder / f"server-{number}", "--port", 0]
        return self._start(f"server-{number}", command, environment(**bucket.environment))

    def __exit__(self, *failure):
        with self._stack:
            super().__exit__(*failure)

    def start_worker(self, *flags, **options):
        return super().start_worker(*flags, TOWERWATCH_TOKEN=self._new_token("worker"), **options)

    def start_script(self):
        reaching = {"TOWERWATCH_SERVER": self.url, "TOWERWATCH_HOME": str(self.folder / "script")}
        env = environment(**self.variables, **reaching)
        command = [sys.executable, "-P", "-c", _SCRIPT]
        self._services.append(Script(command, self.folder / "script.log", env))
        return self._services[-1]

    def start_command(self, *arguments):
        env = environment(TOWERWATCH_SERVER=self.url, **self.variables)
        return self._start(arguments[0], arguments, env)

    def sign_in(self, page):
        page.goto(self.url + "/")
        page.get_by_label("Token").fill(self.variables["TOWERWATCH_TOKEN"])
        button(page, "Sign in").click()
        page.get_by_label("Token").wait_for(state="detached")

    def kill_one_in_a_write(self):
        """Whichever has a worker's or a script's transaction open."""
        waiting = "wait_event_type = 'Lock' AND starts_with(query, 'SELECT runs.')"
        writers = partial(self._postgres.sessions, self._database, waiting)
        with holding(self._database, "runs"):
            [number, *_] = wait_for(writers, "a write to wait for its run")
            self.servers[int(number)].service.kill()

    def _new_token(self, role):
        return self.api.write("/tokens", {"name": role, "role": role})["token"]
