"""What decides the bits of a step besides the spec, and whether a resume can match it."""

from dataclasses import dataclass

from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.runs import Environment
from towerwatch_worker.child.context import Devices, Place

_CHANGES = {
    "towers": "The number of towers",
    "machines": "The number of machines",
    "device": "The kind of device",
    "hardware": "The hardware",
    "tensorflow": "TensorFlow's version",
    "keras": "Keras's version",
    "deterministic": "The `deterministic` setting",
}


@dataclass(frozen=True)
class Settings:
    """The part of an environment that an attempt is free to choose."""

    intra_op_threads: int
    inter_op_threads: int
    onednn: bool


def choose_settings(job: TrainJob, devices: Devices, place: Place) -> Settings:
    """Those of the checkpoint, as long as keeping them can keep the bits."""
    if job.resume:
        earlier = job.resume.environment
        layout = "gpu" if devices.gpus else "cpu", job.spec.towers, job.spec.machines
        if (earlier.device, earlier.towers, earlier.machines) == layout:
            return Settings(earlier.intra_op_threads, earlier.inter_op_threads, earlier.onednn)
    # Alike on all machines, so that the first one's record serves for the resume of each.
    threads = min((peer.threads for peer in place.peers), default=devices.threads)
    # oneDNN doubles the speed of 2D convolutions, and TensorFlow leaves it off on many CPUs.
    return Settings(threads, max(2, job.spec.towers), onednn=True)


def inexact_reasons(earlier: Environment, now: Environment) -> list[str]:
    """Why this attempt may not give the bits that the earlier one would have gone on to give."""
    reasons = [
        f"{subject} changed from {getattr(earlier, field)} to {getattr(now, field)}."
        for field, subject in _CHANGES.items()
        if getattr(earlier, field) != getattr(now, field)
    ]
    if not now.deterministic:
        reasons.append("`deterministic` is off, so an operation may round differently each time.")
    return reasons
