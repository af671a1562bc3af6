"""A server and workers as real processes, started with the real command. It needs no pytest."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.server import Api, checked
from tests.support.waiting import wait_for
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_cli.parts import FIRST_TOKEN, READY

TOWERWATCH = [sys.executable, "-P", "-m", "towerwatch_cli"]


def environment(**variables):
    """The developer's own settings and GPUs stay out of the tests."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TOWERWATCH_")}
    inherited.pop("CUDA_VISIBLE_DEVICES", None)
    return {**inherited, "TOWERWATCH_GPUS": "none", **variables}


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Service:
    """A command that runs until it is stopped."""

    def __init__(self, command, log, env, **options):
        self.command, self._log, self._options = (
            list(map(str, command)),
            log,
            {"env": env, **options},
        )
        self.start()

    def start(self):
        self._offset = self._log.stat().st_size if self._log.exists() else 0
        with self._log.open("ab") as log:
            self.process = psutil.Popen(
                self.command, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    @property
    def output(self):
        """Since the last start."""
        return self._log.read_bytes()[self._offset :].decode()

    def says(self, text):
        """Wait for a line with `text` in it, and return what follows that."""

        def said():
            ended = self.process.poll() is not None
            lines = [line for line in self.output.split("\n")[:-1] if text in line]
            assert lines or not ended, f"it ended without saying {text!r}:\n{self.output}"
            return lines

        return wait_for(said, f"a line with {text!r}")[0].partition(text)[2]

    def children(self):
        """A worker's running jobs, oldest first."""
        found = []
        for child in self.process.children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("towerwatch_worker.child" in child.cmdline())
        return sorted(found, key=psutil.Process.create_time)

    def child(self):
        return wait_for(self.children, "a child process")[0]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def end(self):
        """Kill it and all that it has started."""
        if self.process.poll() is None:
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()


class Cluster:
    def __init__(self, folder, *flags, **options):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._services = []
        self.variables = {}
        """What its workers and commands need to reach it."""
        self._start_server(*flags, **options)

    def _start_server(self, *flags, database=None):
        flags = [
            *flags,
            "--home",
            self.folder / "server",
            *["--database", database] * bool(database),
        ]
        self.server = self._start("server", ["server", *flags, "--port", 0], environment())
        self.url = self.server.says(READY)
        self.server.command[-1] = self.url.rpartition(":")[2]
        self.token = self.server.says(FIRST_TOKEN) if "--auth" in flags else None
        self.api = Api(self.url, token=self.token)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for service in reversed(self._services):
            service.end()
            if failure:
                print(f"--- {' '.join(service.command[4:])}\n{service.output}")
        self.api.close()

    def start_worker(self, *flags, name="worker", server=None, **variables):
        flags = ["--home", self.folder / name, "--worker-name", name, *flags]
        command = ["worker", "--server", server or self.url, *flags]
        worker = self._start(name, command, environment(**self.variables | variables))
        worker.home = self.folder / name / "worker"
        return worker

    def restart_server(self):
        self.server.start()
        self.server.says(READY)

    def cli(self, *arguments, check=True, **options):
        done = subprocess.run(
            [*TOWERWATCH, *map(str, arguments)],
            env=environment(TOWERWATCH_SERVER=self.url, **self.variables),
            capture_output=True,
            text=True,
            check=False,
            **options,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def add_dataset(self, name, archive, **options):
        upload = checked(self.api.post("/uploads", content=archive))
        self.api.write("/datasets", {"name": name, "upload": upload["id"], **options})
        wait_for(lambda: self.api.read(f"/datasets/{name}")["state"] != "importing", "the import")
        dataset = self.api.read(f"/datasets/{name}")
        assert dataset["state"] == "ready", dataset["error"]
        return dataset

    def submit(self, spec, **fields):
        """The run's path under /api/v1."""
        return "/runs/" + self.api.write("/runs", {"spec": spec, **fields})["id"]

    def until(self, run, condition, what, timeout=300, interval=0.05):
        """The run as it stands when `condition` first holds. Its ending instead is a failure."""

        def check():
            found = self.api.read(run)
            if condition(found):
                return found
            assert found["state"] not in FINAL_STATES, (
                f"waited for {what}, but the run {found['state']}: {found['state_reason']}\n"
                + self.api.get(f"{run}/log").text
            )
            return None

        return wait_for(check, what, timeout, interval)

    def reaches(self, run, state):
        """An end cannot be missed, and asking often takes the processor from the run."""
        pace = {"interval": 0.2} if state in FINAL_STATES else {}
        return self.until(run, lambda found: found["state"] == state, f"the state {state}", **pace)

    def trains(self, run, past_step=0, attempt=1):
        def training(found):
            return len(found["attempts"]) >= attempt and found["step"] > max(
                past_step, found["attempts"][-1]["start_step"]
            )

        return self.until(run, training, f"a step past {past_step} in attempt {attempt}")

    def _start(self, name, arguments, env):
        self._services.append(Service([*TOWERWATCH, *arguments], self.folder / f"{name}.log", env))
        return self._services[-1]
