"""Keep a server and a worker running, each in a process of its own, until told to stop."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import NoReturn
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from towerwatch_cli import parts
from towerwatch_cli.demo import seed_demo
from towerwatch_cli.logs import LogSettings
from towerwatch_cli.output import say
from towerwatch_server.access.secrets import new_secret
from towerwatch_server.settings import GivenToken, ServerSettings
from towerwatch_worker.supervisor.home import open_home
from towerwatch_worker.supervisor.settings import WorkerSettings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_STEADY_SECONDS = 30.0
"""A part that fails sooner than this after `up` began is misconfigured, and has said how."""
_RETRY_SECONDS = 2.0


class Part:
    def __init__(
        self, name: str, settings: ServerSettings | WorkerSettings, logs: LogSettings
    ) -> None:
        self.name = name
        self._logs = TypeAdapter(LogSettings).dump_json(logs).decode()
        self.settings = settings
        self._born = time.monotonic()
        self._process = self._start()

    def announced_url(self) -> str:
        """Passes on what it says before that."""
        assert self._process.stdout is not None
        for line in (line.decode().rstrip() for line in self._process.stdout):
            if line.startswith(parts.READY):
                return line.removeprefix(parts.READY)
            say(line)
        sys.exit(1)

    def revive(self) -> None:
        if (status := self._process.poll()) is None:
            return
        if status > 0 and time.monotonic() < self._born + _STEADY_SECONDS:
            sys.exit(status)
        how = f"died of signal {-status}" if status < 0 else f"exited with status {status}"
        log.warning("The %s %s. Starting it again.", self.name, how)
        time.sleep(_RETRY_SECONDS if status > 0 else 0)
        self._process = self._start()

    def stop(self) -> None:
        try:
            self._process.terminate()
            self._process.wait()
        except KeyboardInterrupt:  # A second Ctrl-C does not wait for checkpoints.
            self._process.kill()
            self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C reaches only `up`, which stops them in order.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", parts.__name__, self._logs, self.name],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if self.name == "server" else None,
            start_new_session=True,
        )
        assert process.stdin is not None
        process.stdin.write(TypeAdapter(type(self.settings)).dump_json(self.settings) + b"\n")
        return process


def run_both(
    server: ServerSettings, worker: WorkerSettings, logs: LogSettings, *, demo: bool
) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupt)
    with open_home(worker.home):  # Refuse a second `up` before its server has touched anything.
        pass
    for_worker = GivenToken(worker.name, "worker", new_secret())
    for_demo = GivenToken("demo", "member", new_secret())
    server = replace(server, given_tokens=(for_worker, for_demo) if demo else (for_worker,))
    running: list[Part] = []
    try:
        running.append(Part("server", server, logs))
        url = running[0].announced_url()
        running[0].settings = replace(server, port=urlsplit(url).port or 0)
        _bypass_proxies(url)
        worker = replace(worker, server=url, token=for_worker.secret)
        running.append(Part("worker", worker, logs))
        _greet(url, server.home)
        if demo:
            threading.Thread(target=seed_demo, args=(url, for_demo.secret), daemon=True).start()
        _keep_alive(running)
    except KeyboardInterrupt:
        pass
    finally:
        for part in reversed(running):  # The worker first: it needs the server to hand jobs back.
            part.stop()


def _bypass_proxies(url: str) -> None:
    """The worker's calls, and its token, stay on this machine whatever address is listened on."""
    others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if others != "*":
        os.environ["no_proxy"] = ",".join(filter(None, (others, urlsplit(url).hostname)))


def _interrupt(_number: int, _frame: FrameType | None) -> NoReturn:
    """From now on only Ctrl-C cuts the wait for checkpoints short."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _greet(url: str, home: Path) -> None:
    say(parts.READY + url)
    say(f"Its data is in {home}. Ctrl-C stops it, and its runs go on at the next start.")


def _keep_alive(running: list[Part]) -> NoReturn:
    while True:
        time.sleep(_POLL_SECONDS)
        for part in running:
            part.revive()
