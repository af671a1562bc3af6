"""Run a job in a real child process, with no server and no supervisor."""

import hashlib
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from towerwatch.wire.protocol import Peer
from towerwatch.wire.reports import BlobRef
from towerwatch_worker.child.context import Devices, JobContext, Place
from towerwatch_worker.child.launch import launch
from towerwatch_worker.child.order import STOP, AttemptFolder, Order
from towerwatch_worker.outbox import DEFAULT_CAPACITY, Outbox
from towerwatch_worker.supervisor.peers import DEFAULT_PORT, reserved_port

TWO_THREADS = Devices(threads=2)


class Bench:
    """A blob cache, and the children that read it."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.cache = self.folder / "cache"
        self.cache.mkdir(parents=True, exist_ok=True)

    def put(self, data):
        ref = BlobRef(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
        self.path(ref).write_bytes(data)
        return ref

    def path(self, ref):
        return self.cache / ref.sha256

    def context(self):
        """For a job's code that is called in this process."""
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        outbox = Outbox(scratch / "outbox")
        return JobContext(TWO_THREADS, self.cache, scratch, outbox, threading.Event())

    def start(self, job, devices=TWO_THREADS):
        """The child of the first machine. Any others are its `partners`."""
        machines = job.spec.machines if job.kind == "train" else 1
        with ExitStack() as held:
            ports = [held.enter_context(reserved_port(DEFAULT_PORT)) for _ in range(machines)]
            peers = [
                Peer(name=f"machine-{rank}", host="127.0.0.1", port=port, threads=devices.threads)
                for rank, port in enumerate(ports)
            ]
            places = [Place(rank, tuple(peers) * (machines > 1)) for rank in range(machines)]
            first, *partners = (Child(self, job, devices, place) for place in places)
            first.partners, first.held = partners, held.pop_all()
        return first

    def run(self, job, devices=TWO_THREADS):
        return self.start(job, devices).wait()


class Child:
    def __init__(self, bench, job, devices, place):
        self.bench = bench
        self.partners, self.held = [], ExitStack()
        self.folder = AttemptFolder(Path(tempfile.mkdtemp(dir=bench.folder)))
        self.outbox = Outbox(self.folder.outbox)
        order = Order(
            job=job,
            devices=devices,
            cache=bench.cache,
            outbox_capacity=DEFAULT_CAPACITY,
            place=place,
        )
        self.process = launch(self.folder, order, [])

    def reports(self, kind=None):
        """What it has sent so far. Attachments land in the bench's cache, as inputs for others."""
        reports = []
        for sequence in self.outbox.sequences():
            report = self.outbox.read(sequence)
            for ref in report.attachments():
                if not self.bench.path(ref).exists():
                    self.bench.path(ref).hardlink_to(self.outbox.file(sequence, ref))
            reports.append(report)
        return [report for report in reports if kind in (None, report.kind)]

    def ask_to_stop(self):
        self.process.stdin.write(STOP)

    def wait(self):
        self.process.wait()
        self.process.stdin.close()
        for partner in self.partners:
            partner.wait()
        self.held.close()
        return self

    @property
    def outcome(self):
        outcomes = self.reports("outcome")
        assert outcomes, f"the child reported no outcome:\n{self.log}"
        return outcomes[0]

    @property
    def log(self):
        return self.folder.log.read_text(errors="replace")
