"""A real server and real workers, with stand-ins for NVIDIA's driver and for the training job."""

import json
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import tests.support
from tests.support.cluster import Cluster, Service, environment
from tests.support.fake_worker import FakeWorker
from tests.support.migrated import migrated_home
from tests.support.server import Api, running_server

STAND_INS = Path(tests.support.__file__).with_name("stand_ins")


class Rig(Cluster):
    """Its server is a thread, which starts seconds sooner. tests/system kills real ones."""

    def __init__(self, folder, **settings):
        self._serving = ExitStack()
        super().__init__(folder, **settings)
        self.set_gpus()
        importer = FakeWorker(self.url, "importer", token=self.token)
        importer.add_dataset(self.api)
        importer.check_out()

    def __exit__(self, *failure):
        with self._serving:
            super().__exit__(*failure)

    def _start_server(self, **settings):
        self._serve = partial(running_server, migrated_home(self.folder / "server"), **settings)
        server = self._serving.enter_context(self._serve())
        self.url, self.token = server.url, server.token("admin") if settings.get("auth") else None
        self.api = Api(self.url, token=self.token)

    def stop_server(self):
        self._serving.close()

    def restart_server(self):
        self._serving.enter_context(self._serve(port=int(self.url.rpartition(":")[2])))

    def set_gpus(self, *gpus, error=None):
        draft = self.folder / "gpus.draft"
        draft.write_text(json.dumps({"gpus": gpus, "error": error}))
        draft.replace(self.folder / "gpus.json")

    def start_worker(self, *flags, **options):
        return super().start_worker(*flags, **(self._stand_ins | options))

    def start_beside(self, name, command, **variables):
        """Any command that ends up running a worker."""
        env = environment(**self._stand_ins, **{key: str(one) for key, one in variables.items()})
        self._services.append(Service(command, self.folder / f"{name}.log", env))
        return self._services[-1]

    @property
    def _stand_ins(self):
        path = os.pathsep.join(filter(None, [str(STAND_INS), os.environ.get("PYTHONPATH")]))
        gpus = str(self.folder / "gpus.json")
        return {"TOWERWATCH_GPUS": "all", "PYTHONPATH": path, "FAKE_GPUS": gpus}

    def queue(self, name="steady", steps=1_000_000, priority=0, **spec):
        """A run of the scripted job, which by default does not end by itself."""
        spec = {"dataset": "shapes", "max_steps": steps, **spec}
        return self.submit(spec, name=name, priority=priority)

    def seen_by_child(self, run):
        """The devices that the run's latest child was given."""
        lines = self.api.get(f"{run}/log").text.splitlines()
        return json.loads([line for line in lines if line.startswith('{"pid"')][-1])

    def steps(self, run):
        return self.api.read(f"{run}/series", name="train/loss")["steps"]

    def outcomes(self, run):
        return [attempt["outcome"] for attempt in self.api.read(run)["attempts"]]


@pytest.fixture
def server_settings():
    return {"max_attempts": 2}


@pytest.fixture
def rig(tmp_path, server_settings):
    with Rig(tmp_path, **server_settings) as started:
        yield started
