"""TensorBoard with its fast data server, which it uses by default, and no TensorFlow.

It has no server to write to and no telemetry. A script hands `simple_value` events to its
`EventFileWriter`, as PyTorch's `SummaryWriter.add_scalar` does after checks of its own. That takes
less than half the time of `tensorboard.summary.Writer`, and makes the smallest files. A chart comes
from `/data/plugin/scalars/scalars`. TensorBoard draws its sample of 1,000 points as it loads the
file, and answers from memory. The loading is not timed.
"""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from benchmarks.peers.connection import Connection
from benchmarks.peers.contender import Values, WrongResultError, folder_bytes
from benchmarks.peers.environments import python_with
from benchmarks.peers.log_loop import Script
from benchmarks.peers.workload import LOSS, SPIKE, Block, in_parts
from tests.support.cluster import Service
from tests.support.waiting import wait_for
from towerwatch.formats.record_frames import read_frames

_OPEN = """
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter
run_id = {folder!r}
writer = EventFileWriter(run_id, max_queue_size={queue})
"""
_ADD = (
    "writer.add_event(Event(wall_time={time}, step=step, "
    "summary=Summary(value=[Summary.Value(tag=name, simple_value=value)])))"
)
_STORE = """
import json, sys
{opening}
steps, times, series = json.load(sys.stdin)
for name, values in series.items():
    for step, moment, value in zip(steps, times, values):
        {call}
writer.close()
"""
_UNBOUNDED = 0


class TensorBoard:
    """The writer's queue holds 10 events, as it does by default, here and in PyTorch."""

    version = "2.22.0"
    queue = 10
    load_fast = "true"

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self._python = python_with("tensorboard", self.version)
        self._servers: dict[str, Connection] = {}

    def store(self, block: Block) -> str:
        run = secrets.token_hex(4)
        opening = _OPEN.format(folder=str(self._folder / "runs" / run), queue=_UNBOUNDED)
        source = _STORE.format(opening=opening, call=_ADD.format(time="moment"))
        points = json.dumps([block.steps, block.times, block.values])
        subprocess.run([self._python, "-P", "-c", source], input=points, text=True, check=True)
        self._servers[run] = self._serve(run)

        def loaded() -> bool:
            with suppress(WrongResultError):  # 404 until it has found the series.
                return self._scalars(run, list(block.values)[-1])[-1][1] == block.steps[-1]
            return False

        wait_for(loaded, "TensorBoard to load the run", interval=0.5)
        return run

    def chart(self, run: str, name: str, points: int) -> Values:
        return [value for _, _, value in self._scalars(run, name)][:points]

    def disk_bytes(self) -> int:
        return folder_bytes(self._folder / "runs")

    def script(self) -> Script:
        folder = self._folder / "scripts" / secrets.token_hex(4)
        opening = _OPEN.format(folder=str(folder), queue=self.queue)
        call = _ADD.format(time="time.time()")
        return Script(self._python, os.environ, opening, call, "writer.close()")

    def logged(self, run: str) -> int:
        (path,) = Path(run).iterdir()
        with path.open("rb") as file:
            records = read_frames(file, largest=1000, tick=lambda: None)
            return sum(isinstance(record, bytes) for record in records) - 1  # Less the header.

    def _serve(self, run: str) -> Connection:
        command = [self._python, "-P", "-m", "tensorboard.main", "--logdir", self._folder / "runs"]
        command += ["--host", "127.0.0.1", "--port", "0", "--load_fast", self.load_fast]
        server = Service(command, self._folder / f"{run}.log", os.environ)
        self._stack.callback(server.end)
        url = server.says(f"TensorBoard {self.version} at ").split()[0]
        return self._stack.enter_context(closing(Connection(url)))

    def _scalars(self, run: str, name: str) -> list[list[float]]:
        return list(self._servers[run].get("/data/plugin/scalars/scalars", run=run, tag=name))


class UnboundedTensorBoard(TensorBoard):
    """With no limit on the queue, a call never waits, and a kill loses whatever has piled up."""

    queue = _UNBOUNDED


class SlowLoadingTensorBoard(TensorBoard):
    """Its older loader answers a chart sooner, but takes over a minute to load a million points.

    It keeps 1,000 of any number, so it is given only the 20,000 that the spike is among.
    """

    load_fast = "false"

    def store(self, block: Block) -> str:
        parts = in_parts(block, 20_000)
        return super().store(next(part for part in parts if SPIKE in part.values[LOSS]))
