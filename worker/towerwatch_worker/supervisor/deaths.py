"""Say why a child ended without a word of its own."""

import signal
from contextlib import suppress
from pathlib import Path

from towerwatch.wire.base import made_storable
from towerwatch.wire.reports import Outcome

_HINTS = {
    signal.SIGKILL: "Someone killed it, or it ran out of memory under a limit.",
    signal.SIGILL: "The CPU lacks an instruction that TensorFlow's build needs, such as AVX.",
    signal.SIGBUS: "A file it was reading was cut short, or a disk is full.",
}


def oom_kills() -> int:
    """How many processes Linux has killed for memory since it booted."""
    with suppress(OSError):
        counters = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
        return int(counters.get("oom_kill", 0))
    return 0


def explain(status: int, log: Path, *, out_of_memory: bool, peak_memory_bytes: int) -> Outcome:
    """`status` is Popen's: a signal's number, negated, or else the exit code."""
    if status == -signal.SIGTERM:  # before it could set up its handler
        return Outcome(outcome="interrupted")
    if status >= 0:
        last = "".join(tail(log).splitlines()[-1:])[:500]
        reason = f"The job's process exited with status {status}."
        reason += f" Its last words: {last.rstrip('.')}." if last else ""
    elif status == -signal.SIGKILL and out_of_memory:
        seen = f", having grown past {peak_memory_bytes / 2**30:.1f} GiB" * bool(peak_memory_bytes)
        reason = (
            f"The worker ran out of memory and the kernel killed the job{seen}. "
            "Lower `batch_size` or `input.size`."
        )
    else:
        name = next((known.name for known in signal.Signals if known == -status), -status)
        hint = next((hint for known, hint in _HINTS.items() if known == -status), "See the log.")
        reason = f"The job's process died of signal {name}. {hint}"
    return Outcome(outcome="crashed", reason=reason)


def tail(log: Path, size: int = 4096) -> str:
    with suppress(OSError), log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - size))
        return made_storable(stream.read().decode(errors="replace").strip())
    return ""
