"""The rule for a device that waits for its data: `input_bound`."""

import numpy as np

from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record

_READINGS = 10
_WAITING = 0.5
_STILL_WAITING = 0.25
_SECONDS_TO_WARN = 600


def input_bound(record: Record) -> Diagnosis | None:
    """Nothing dear stands idle in a short run, or on a CPU, whose cores do both jobs."""
    if len(record.input_wait) < _READINGS:
        return None
    share = float(np.median(record.input_wait.values[-_READINGS:]))
    if share < (_STILL_WAITING if "input_bound" in record.standing else _WAITING):
        return None
    smaller = "" if record.facts.volumes else "import the pictures with a smaller `max_side`, "
    lighter = "augment less, " * (record.spec.input.augment not in ("none", []))
    advice = f"{smaller}{lighter}keep the worker's home on a local disk, or give it more cores."
    return Diagnosis(
        "warning" if record.on_gpu and record.seconds >= _SECONDS_TO_WARN else "info",
        f"Training spends {share:.0%} of its time waiting for the next batch.",
        Remedy(advice[0].upper() + advice[1:]),
        {"input_wait": share},
    )
