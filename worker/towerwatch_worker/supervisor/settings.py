"""What an operator can set on a worker."""

import socket
from dataclasses import dataclass, field
from pathlib import Path

from towerwatch_worker.outbox import DEFAULT_CAPACITY
from towerwatch_worker.supervisor.peers import PeerAddress


@dataclass(frozen=True)
class WorkerSettings:
    server: str
    home: Path
    token: str | None = field(default=None, repr=False)
    name: str = field(default_factory=socket.gethostname)
    gpus: tuple[int, ...] | None = None
    """As nvidia-smi numbers them. Without a choice, all that CUDA_VISIBLE_DEVICES allows."""
    gpu_memory_fraction: float | None = None
    data_roots: tuple[Path, ...] = ()
    """Absolute. The folders that imports may read."""
    models: Path | None = None
    """Absolute. The folder of people's own models."""
    peer_address: PeerAddress | None = None
    """Where other workers reach it. Without one it takes no run on several machines."""
    peer_seconds: float = 120.0
    """How long another machine of a run may take to open its port."""
    cpu_slots: int = 1
    cache_bytes: int = 20 << 30
    outbox_bytes: int = DEFAULT_CAPACITY
    stop_seconds: float = 60.0
    """How long a job may take to checkpoint, once asked to stop, before it is killed."""
    once: bool = False
    idle_seconds: float | None = None

    @property
    def transient(self) -> bool:
        """It ends by itself, and no later worker carries on in its name or its folder."""
        return self.once or self.idle_seconds is not None
