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
STEPS_A_SECOND = 20
_STEPS_WITHOUT_REST = 10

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
    rest: float
    """As in the client, a run rests after each reply, and then sends the steps taken meanwhile."""


@dataclass(frozen=True)
class Outcome:
    batches_a_second: float
    points_a_second: float
    delays: list[float]
    """Seconds from the sending of each batch until each viewer had it."""


@dataclass(frozen=True)
class _Logged:
    sent: _Moments
    steps: int
    seconds: float


def stream(load: Load) -> Outcome:
    """Fails unless every viewer has heard of every batch, and every point is stored."""
    runs = load.runs
    with Api(load.url, token=load.token) as api:
        with ThreadPoolExecutor(len(runs) + load.viewers) as threads:
            viewers = [threads.submit(_view, load) for _ in range(load.viewers)]
            starts = (load.start + load.rest * n / len(runs) for n in range(len(runs)))
            try:
                logged = list(threads.map(partial(_log, load), runs, starts))
            finally:
                for run in runs:
                    api.write(f"/runs/{run}/finish")
        for run, done in zip(runs, logged, strict=True):
            stored = api.write("/series/query", {"runs": [run], "names": NAMES})["items"]
            steps = list(range(1, done.steps + 1))
            assert [series["steps"] for series in stored] == [steps] * len(NAMES)
    heard = [viewer.result() for viewer in viewers]
    return Outcome(
        sum(len(done.sent) / done.seconds for done in logged),
        sum(done.steps * len(NAMES) / done.seconds for done in logged),
        [
            moments[batch] - moment
            for moments in heard
            for done in logged
            for batch, moment in done.sent.items()
        ],
    )


def _connect(load: Load) -> http.client.HTTPConnection:
    """Not httpx, which would take as much of the processor as the server does."""
    return http.client.HTTPConnection(urlsplit(load.url).netloc, timeout=120)


def _log(load: Load, run: str, start: float) -> _Logged:
    headers = {"Authorization": f"Bearer {load.token}", "Content-Type": "application/json"}
    sent: _Moments = {}
    step = 0
    time.sleep(max(0, start - time.monotonic()))
    with closing(_connect(load)) as connection:
        while not sent or time.monotonic() < start + load.seconds:
            time.sleep(load.rest)
            taken = round((time.monotonic() - start) * STEPS_A_SECOND)
            steps = list(range(step + 1, (taken if load.rest else step + _STEPS_WITHOUT_REST) + 1))
            values, step = [random.random() for _ in steps], steps[-1]
            series = [{"name": name, "steps": steps, "values": values} for name in NAMES]
            body = json.dumps({"batch_id": str(step), "series": series}).encode()
            sent[run, step] = time.monotonic()
            connection.request("POST", f"/api/v1/runs/{run}/metrics", body, headers)
            receipt = json.load(connection.getresponse())
            assert receipt == {"stored": len(steps) * len(NAMES)}, receipt
    return _Logged(sent, step, time.monotonic() - start)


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
