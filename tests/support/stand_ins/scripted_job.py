"""A training job without TensorFlow. It counts steps, and misbehaves as its run's name says."""

import itertools
import json
import os
import subprocess
import sys
import time
from dataclasses import asdict

from towerwatch.spec.timeline import Position
from towerwatch.wire import reports
from towerwatch.wire.metrics import Points
from towerwatch.wire.runs import Environment
from towerwatch.wire.weight_stats import WatchedLayers
from towerwatch_worker.child.context import JobError, JobInterruptedError

_ENVIRONMENT = Environment(
    device="cpu", hardware="none", tensorflow="0", keras="0", towers=1, machines=1,
    intra_op_threads=1, inter_op_threads=1, onednn=False, deterministic=True,
)  # fmt: skip
_STATE_BYTES = 100_000


def run_training(job, context):
    if "BROKEN_TENSORFLOW" in os.environ:
        raise ImportError("libtensorflow.so is missing")
    visible = os.environ["CUDA_VISIBLE_DEVICES"]
    print(json.dumps({"pid": os.getpid(), "visible": visible, **asdict(context.devices)}))
    layers = WatchedLayers(
        param_names=[], param_shapes=[], activation_names=[], activation_shapes=[]
    )
    context.send(
        reports.Started(environment=_ENVIRONMENT, inexact_reasons=[], layers=layers, variables=[])
    )
    _misbehave(job.name, context)
    if job.name == "reader":
        _read_until_stopped(job, context)
    for _ in range(8 * (job.name == "wide")):
        series = [Points(name=f"s{n}", steps=[0], values=[0]) for n in range(1500)]
        context.send(reports.Metrics(step=0, epoch=1, series=series))
    done = int(context.blob(job.resume.state).read_bytes()) if job.resume else 0
    for step in range(done + 1, job.spec.max_steps + 1):
        time.sleep(0.02)
        series = [Points(name="train/loss", steps=[step], values=[1 / step])]
        context.send(reports.Metrics(step=step, epoch=1, series=series))
        stopping = context.stop.is_set() and job.name != "deaf"
        if stopping or step % 10 == 0:
            state = context.scratch / "state"
            state.write_bytes(str(step).encode().ljust(_STATE_BYTES))
            at = Position(step=step)
            context.send(reports.Checkpointed(epoch=1, position=at, state=context.attach(state)))
        if stopping:
            raise JobInterruptedError


def _read_until_stopped(job, context):
    from towerwatch.formats.shards import decode_record
    from towerwatch_worker.training.order import epoch_order
    from towerwatch_worker.training.records import Records

    records = Records(job.dataset, context)
    for epoch in itertools.count(1):
        print(f"Epoch {epoch} begins.")
        order = epoch_order(records.index, job.spec.seed, epoch)
        records.expect(order)
        for example in order:
            (record,) = records.read(example[None])
            assert decode_record(record).getpixel((0, 0)) == example % 256
        if context.stop.wait(0.2):
            raise JobInterruptedError


def _misbehave(how, context):
    match how.split():
        case ["signal", number]:
            os.kill(os.getpid(), int(number))
        case ["exit"]:
            print("libcudnn is missing")
            os._exit(3)
        case ["memory"]:
            raise MemoryError
        case ["hopeless"]:
            raise JobError("It can never work.")
        case ["bug"]:
            raise KeyError("oops")
        case ["nonsense"]:
            context.send(reports.Progress(fraction=0.5))
        case ["babble"]:
            for byte in "损".encode():
                os.write(1, bytes([byte]))
                time.sleep(0.2)
            os.write(1, b"\x00\xff" + "é".encode() * 200_000 + b"end\xe6")
        case ["parent"]:
            subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
