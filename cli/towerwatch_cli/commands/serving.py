"""`towerwatch up`, `server` and `worker`. Each imports its part only when it runs."""

import os
import socket
from pathlib import Path
from typing import Annotated

import typer

from towerwatch.connection import DEFAULT_PORT, DEFAULT_SERVER, TowerwatchError, server_url
from towerwatch.wire.base import MAX_NAME_LENGTH
from towerwatch_cli import parts
from towerwatch_cli.options import Server, option
from towerwatch_server.settings import ServerSettings
from towerwatch_worker.supervisor.settings import WorkerSettings

app = typer.Typer()

_HOME = Path("~/.towerwatch")
_GIB = 1 << 30

Home = Annotated[Path, option("--home", "The folder that holds all data.", metavar="DIR")]
Host = Annotated[str, option("--host", "The address to listen on: a loopback one.")]
Port = Annotated[int, option("--port", "0 takes any free one.", min=0, max=65535)]
Database = Annotated[
    str | None, option("--database", "A postgresql:// address. Default: SQLite.", metavar="URL")
]
RootPath = Annotated[str, option("--root-path", "The prefix that a proxy serves it under.")]
Lease = Annotated[
    float, option("--lease-seconds", "How long a worker may be silent and keep a job.", min=1)
]
MaxAttempts = Annotated[
    int, option("--max-attempts", "Fail a job after this many deaths with no progress.", min=1)
]
TrashDays = Annotated[float, option("--trash-days", "How long deleted runs are kept.", min=0)]
MlflowSilence = Annotated[
    float,
    option(
        "--mlflow-silence-seconds",
        "How long an MLflow client's run may log nothing before it is lost.",
        min=1,
        max=1e9,
    ),
]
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
CacheGib = Annotated[
    float, option("--cache-gib", "The most disk space for copies of data sets.", min=0)
]
OutboxGib = Annotated[
    float, option("--outbox-gib", "Room for a job's reports while the server is away.", min=0)
]
StopSeconds = Annotated[
    float, option("--stop-seconds", "How long a stopping job may take to checkpoint.", min=0)
]


@app.command()
def up(
    demo: Annotated[bool, option("--demo", "Import a small data set and queue some runs.")] = False,
    home: Home = _HOME,
    host: Host = ServerSettings.host,
    port: Port = DEFAULT_PORT,
    database: Database = None,
    root_path: RootPath = "",
    lease_seconds: Lease = ServerSettings.lease_seconds,
    max_attempts: MaxAttempts = ServerSettings.max_attempts,
    trash_days: TrashDays = ServerSettings.trash_days,
    mlflow_silence_seconds: MlflowSilence = ServerSettings.mlflow_silence_seconds,
    worker_name: WorkerName = None,
    gpus: Gpus = None,
    gpu_memory_fraction: Fraction = None,
    cpu_slots: CpuSlots = WorkerSettings.cpu_slots,
    data_root: DataRoots = None,
    models: Models = None,
    cache_gib: CacheGib = WorkerSettings.cache_bytes / _GIB,
    outbox_gib: OutboxGib = WorkerSettings.outbox_bytes / _GIB,
    stop_seconds: StopSeconds = WorkerSettings.stop_seconds,
) -> None:
    """Run a server and a worker, and restart either if it dies."""
    from towerwatch_cli.up import run_both

    serving = _server_settings(
        home,
        host,
        port,
        database,
        root_path,
        lease_seconds,
        max_attempts,
        trash_days,
        mlflow_silence_seconds,
    )
    working = _worker_settings(
        DEFAULT_SERVER,
        home,
        worker_name,
        gpus,
        gpu_memory_fraction,
        cpu_slots,
        data_root or [],
        models,
        cache_gib,
        outbox_gib,
        stop_seconds,
    )
    run_both(serving, working, demo=demo)


@app.command()
def server(
    home: Home = _HOME,
    host: Host = ServerSettings.host,
    port: Port = DEFAULT_PORT,
    database: Database = None,
    root_path: RootPath = "",
    lease_seconds: Lease = ServerSettings.lease_seconds,
    max_attempts: MaxAttempts = ServerSettings.max_attempts,
    trash_days: TrashDays = ServerSettings.trash_days,
    mlflow_silence_seconds: MlflowSilence = ServerSettings.mlflow_silence_seconds,
) -> None:
    """Run the server alone."""
    settings = _server_settings(
        home,
        host,
        port,
        database,
        root_path,
        lease_seconds,
        max_attempts,
        trash_days,
        mlflow_silence_seconds,
    )
    parts.run_server(settings)


@app.command()
def worker(
    server: Server = DEFAULT_SERVER,
    home: Home = _HOME,
    worker_name: WorkerName = None,
    gpus: Gpus = None,
    gpu_memory_fraction: Fraction = None,
    cpu_slots: CpuSlots = WorkerSettings.cpu_slots,
    data_root: DataRoots = None,
    models: Models = None,
    cache_gib: CacheGib = WorkerSettings.cache_bytes / _GIB,
    outbox_gib: OutboxGib = WorkerSettings.outbox_bytes / _GIB,
    stop_seconds: StopSeconds = WorkerSettings.stop_seconds,
) -> None:
    """Run a worker alone."""
    settings = _worker_settings(
        server,
        home,
        worker_name,
        gpus,
        gpu_memory_fraction,
        cpu_slots,
        data_root or [],
        models,
        cache_gib,
        outbox_gib,
        stop_seconds,
    )
    parts.run_worker(settings)


def _server_settings(
    home: Path,
    host: str,
    port: int,
    database: str | None,
    root_path: str,
    lease_seconds: float,
    max_attempts: int,
    trash_days: float,
    mlflow_silence_seconds: float,
) -> ServerSettings:
    return ServerSettings(
        home=home.expanduser(),
        host=host,
        port=port,
        database=database,
        root_path=root_path,
        lease_seconds=lease_seconds,
        max_attempts=max_attempts,
        trash_days=trash_days,
        mlflow_silence_seconds=mlflow_silence_seconds,
    )


def _worker_settings(
    server: str,
    home: Path,
    name: str | None,
    gpus: str | None,
    gpu_memory_fraction: float | None,
    cpu_slots: int,
    data_roots: list[Path],
    models: Path | None,
    cache_gib: float,
    outbox_gib: float,
    stop_seconds: float,
) -> WorkerSettings:
    return WorkerSettings(
        server=server_url(server),
        home=home.expanduser() / "worker",
        name=(name or socket.gethostname())[:MAX_NAME_LENGTH],
        gpus=_gpu_indices(gpus),
        gpu_memory_fraction=gpu_memory_fraction,
        cpu_slots=cpu_slots,
        # Links are kept, since requests will spell a root as its owner does.
        data_roots=tuple(Path(os.path.normpath(root.absolute())) for root in data_roots),
        models=models.absolute() if models else None,
        cache_bytes=int(cache_gib * _GIB),
        outbox_bytes=int(outbox_gib * _GIB),
        stop_seconds=stop_seconds,
    )


def _gpu_indices(text: str | None) -> tuple[int, ...] | None:
    if text is None or text.lower() == "all":
        return None
    words = [] if text.lower() == "none" else text.replace(",", " ").split()
    if not all(word.isdecimal() for word in words):
        raise TowerwatchError(f"--gpus takes numbers, such as 0,1, or `none`, and got {text!r}.")
    return tuple(map(int, words))
