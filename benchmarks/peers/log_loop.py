"""Time a script that does nothing but log one value a step, in a process of its own."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.workload import LOSS, blocks

_LOOP = """
import json, sys, time
name, values, seconds = json.load(sys.stdin)
{opening}
def main():
    step, began, began_cpu = 0, time.perf_counter(), time.process_time()
    while (spent := time.perf_counter() - began) < seconds:
        for step, value in enumerate(values, step + 1):
            {call}
    {closing}
    print("\\n" + json.dumps([run_id, step, spent, time.process_time() - began_cpu]))
main()
"""


@dataclass(frozen=True)
class Script:
    python: Path
    environment: Mapping[str, str]
    opening: str
    """It sets `run_id`."""
    call: str
    """It logs `value` under `name` at `step`."""
    closing: str
    """It returns once all has been handed over."""


@dataclass(frozen=True)
class Loop:
    run: str
    calls: int
    seconds: float
    """In the loop, which a thread that delivers meanwhile slows down."""
    processor_seconds: float
    """Of all the script's threads, until all was delivered. Putting work off gains nothing here."""


def run_loop(script: Script, seconds: float) -> Loop:
    source = _LOOP.format(opening=script.opening, call=script.call, closing=script.closing)
    done = subprocess.run(
        [script.python, "-P", "-c", source],
        input=json.dumps([LOSS, next(blocks([LOSS], 1000)).values[LOSS], seconds]),
        env=script.environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return Loop(*json.loads(done.stdout.splitlines()[-1]))
