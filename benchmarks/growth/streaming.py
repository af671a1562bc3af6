"""Many runs that log at once, and viewers who each follow all of them."""

import http.client
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

import orjson

from tests.support.server import Api

NAMES = [f"metric/{n}" for n in range(5)]
STEPS_EACH = 10

_Moments = dict[tuple[str, int], float]
"""When something became of each batch, by its run and its last step."""


@dataclass(frozen=True)
class Load:
    url: str
    token: str
    runs: list[str]
    viewers: int
    start: float
    """By `time.monotonic`, which all processes share."""
    seconds: float
    interval: float
    """From one batch of a run to its next. At 0, each is sent once the last is acknowledged."""


@dataclass(frozen=True)
class Outcome:
    points_a_second: float
    delays: list[float]
    """Seconds from the sending of each batch until each viewer had it."""


def stream(load: Load) -> Outcome:
    """Fails unless every viewer has heard of every batch, and every point is stored."""
    runs = load.runs
    with Api(load.url, token=load.token) as api:
        with ThreadPoolExecutor(len(runs) + load.viewers) as threads:
            viewers = [threads.submit(_view, load) for _ in range(load.viewers)]
            phases = (load.start + load.interval * n / len(runs) for n in range(len(runs)))
            try:
                sent = list(threads.map(partial(_log, load), runs, phases))
                seconds = max(load.seconds, time.monotonic() - load.start)
            finally:
                for run in runs:
                    api.write(f"/runs/{run}/finish")
        for run, batches in zip(runs, sent, strict=True):
            stored = api.write("/series/query", {"runs": [run], "names": NAMES})["items"]
            steps = list(range(1, len(batches) * STEPS_EACH + 1))
            assert [series["steps"] for series in stored] == [steps] * len(NAMES)
    departures = {batch: moment for batches in sent for batch, moment in batches.items()}
    heard = [viewer.result() for viewer in viewers]
    return Outcome(
        len(departures) * STEPS_EACH * len(NAMES) / seconds,
        [moments[batch] - moment for moments in heard for batch, moment in departures.items()],
    )


def _connect(load: Load) -> http.client.HTTPConnection:
    """Not httpx, which would take as much of the processor as the server does."""
    return http.client.HTTPConnection(urlsplit(load.url).netloc, timeout=120)


def _log(load: Load, run: str, due: float) -> _Moments:
    headers = {"Authorization": f"Bearer {load.token}", "Content-Type": "application/json"}
    sent: _Moments = {}
    end, step = due + load.seconds, 0
    with closing(_connect(load)) as connection:
        while max(due, time.monotonic()) < end:
            time.sleep(max(0, due - time.monotonic()))
            steps = list(range(step + 1, (step := step + STEPS_EACH) + 1))
            values = [random.random() for _ in steps]
            series = [{"name": name, "steps": steps, "values": values} for name in NAMES]
            body = json.dumps({"batch_id": str(step), "series": series}).encode()
            sent[run, step] = time.monotonic()
            connection.request("POST", f"/api/v1/runs/{run}/metrics", body, headers)
            receipt = json.load(connection.getresponse())
            assert receipt == {"stored": STEPS_EACH * len(NAMES)}, receipt
            due += load.interval
    return sent


def _view(load: Load) -> _Moments:
    heard: _Moments = {}
    with closing(_connect(load)) as connection:
        headers = {"Authorization": f"Bearer {load.token}"}
        connection.request("GET", f"/api/v1/events?runs={','.join(load.runs)}", headers=headers)
        reply, rest = connection.getresponse(), b""
        while data := reply.read1(1 << 16):
            now, (*lines, rest) = time.monotonic(), (rest + data).split(b"\n")
            for event in (orjson.loads(line[5:]) for line in lines if line.startswith(b"data:")):
                if "series" in event:
                    heard[event["run"], event["step"]] = now
    return heard
