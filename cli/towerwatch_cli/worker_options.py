"""The options of a worker, for `up` and `worker`."""

import os
import socket
from pathlib import Path
from typing import Annotated

from towerwatch.connection import DEFAULT_SERVER, TowerwatchError
from towerwatch.wire.base import MAX_NAME_LENGTH
from towerwatch_cli.groups import MadeBy
from towerwatch_cli.options import DEFAULT_HOME, Home, option
from towerwatch_worker.supervisor.peers import PeerAddress
from towerwatch_worker.supervisor.settings import WorkerSettings

_GIB = 1 << 30

WorkerName = Annotated[str | None, option("--worker-name", "Default: the machine's name.")]
Gpus = Annotated[
    str | None, option("--gpus", "Such as 0,1 or none, as nvidia-smi numbers them. Default: all.")
]
Fraction = Annotated[
    float | None,
    option(
        "--gpu-memory-fraction",
        "Cap a job at this share of each GPU. Default: it takes memory as it needs it.",
        min=0.01,
        max=1,
    ),
]
CpuSlots = Annotated[int, option("--cpu-slots", "How many runs may train on the CPU.", min=0)]
DataRoots = Annotated[
    list[Path] | None,
    option(
        "--data-root",
        "A folder that imports may read. May be repeated.",
        metavar="DIR",
        exists=True,
        file_okay=False,
    ),
]
Models = Annotated[
    Path | None,
    option(
        "--models",
        "A folder of Python files that register your own models.",
        metavar="DIR",
        exists=True,
        file_okay=False,
    ),
]
PeerAt = Annotated[
    str | None,
    option(
        "--peer-address",
        "Where other workers reach it. Opts in to runs on several machines, which open a port "
        "that asks for no secret.",
        metavar="HOST[:PORT]",
    ),
]
PeerSeconds = Annotated[
    float, option("--peer-seconds", "How long another machine may take to open its port.", min=1)
]
CacheGib = Annotated[
    float, option("--cache-gib", "The most disk space for copies of data sets.", min=0)
]
OutboxGib = Annotated[
    float, option("--outbox-gib", "Room for a job's reports while the server is away.", min=0)
]
StopSeconds = Annotated[
    float, option("--stop-seconds", "How long a stopping job may take to checkpoint.", min=0)
]


def _settings(
    home: Home = DEFAULT_HOME,
    worker_name: WorkerName = None,
    gpus: Gpus = None,
    gpu_memory_fraction: Fraction = None,
    cpu_slots: CpuSlots = WorkerSettings.cpu_slots,
    data_root: DataRoots = None,
    models: Models = None,
    peer_address: PeerAt = None,
    peer_seconds: PeerSeconds = WorkerSettings.peer_seconds,
    cache_gib: CacheGib = WorkerSettings.cache_bytes / _GIB,
    outbox_gib: OutboxGib = WorkerSettings.outbox_bytes / _GIB,
    stop_seconds: StopSeconds = WorkerSettings.stop_seconds,
) -> WorkerSettings:
    """The command says which server it works for."""
    return WorkerSettings(
        server=DEFAULT_SERVER,
        home=home.expanduser() / "worker",
        name=(worker_name or socket.gethostname())[:MAX_NAME_LENGTH],
        gpus=_gpu_indices(gpus),
        gpu_memory_fraction=gpu_memory_fraction,
        cpu_slots=cpu_slots,
        # Links are kept, since requests will spell a root as its owner does.
        data_roots=tuple(Path(os.path.normpath(root.absolute())) for root in data_root or []),
        models=models.absolute() if models else None,
        peer_address=_peer_address(peer_address),
        peer_seconds=peer_seconds,
        cache_bytes=int(cache_gib * _GIB),
        outbox_bytes=int(outbox_gib * _GIB),
        stop_seconds=stop_seconds,
    )


def _peer_address(text: str | None) -> PeerAddress | None:
    try:
        return PeerAddress.parse(text) if text else None
    except ValueError as error:
        raise TowerwatchError(f"--peer-address {error}, and got {text!r}.") from None


def _gpu_indices(text: str | None) -> tuple[int, ...] | None:
    if text is None or text.lower() == "all":
        return None
    words = [] if text.lower() == "none" else text.replace(",", " ").split()
    if not all(word.isdecimal() for word in words):
        raise TowerwatchError(f"--gpus takes numbers, such as 0,1, or `none`, and got {text!r}.")
    return tuple(map(int, words))


Working = Annotated[WorkerSettings, MadeBy(_settings)]
