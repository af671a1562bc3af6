"""What `/metrics` tells Prometheus. No label holds anything that a client chose."""

import itertools
from collections.abc import Iterator

import prometheus_client as prometheus
import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily, Metric

from towerwatch_server.access.rules import Route
from towerwatch_server.db.database import Database
from towerwatch_server.job_kinds import KINDS
from towerwatch_server.queue.tables import jobs, workers

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_NO_ROUTE = ("other", "other")
_JOB_LABELS = ("kind", "state", "device")
_JOB_STATES = ("queued", "running")
_DEVICES = ("auto", "gpu", "cpu")


class Figures:
    def __init__(self, db: Database) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = prometheus.CollectorRegistry()
        self._requests = prometheus.Counter(
            "towerwatch_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._seconds = prometheus.Histogram(
            "towerwatch_request_seconds",
            "From a request's headers to the start of its reply.",
            ["method", "route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._points = prometheus.Counter(
            "towerwatch_points", "Points of series stored.", registry=registry
        )
        registry.register(_Queue(db))
        prometheus.ProcessCollector(registry=registry)

    def count(self, route: Route | None, status: int, seconds: float, points: int) -> None:
        labels = route or _NO_ROUTE
        self._requests.labels(*labels, status).inc()
        self._seconds.labels(*labels).observe(seconds)
        if points:
            self._points.inc(points)

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)


class _Queue:
    """Read when it is asked for, so all servers on one database agree."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> Iterator[Metric]:
        counting = sa.select(*jobs.c[_JOB_LABELS], sa.func.count())
        counting = counting.where(jobs.c.state.in_(_JOB_STATES)).group_by(*jobs.c[_JOB_LABELS])
        try:
            with self._db.read() as tx:
                counts = {tuple(labels): count for *labels, count in tx.all(counting)}
                online = tx.scalar(
                    sa.select(sa.func.count()).where(workers.c.online_until > tx.now)
                )
        except (sa.exc.OperationalError, sa.exc.TimeoutError):
            return  # The counts of failed requests are wanted most at such a time.
        depth = GaugeMetricFamily("towerwatch_jobs", "Jobs in the queue.", labels=_JOB_LABELS)
        for labels in itertools.product(KINDS, _JOB_STATES, _DEVICES):
            depth.add_metric(labels, counts.get(labels, 0))
        yield depth
        yield GaugeMetricFamily("towerwatch_workers_online", "Workers that ask for jobs.", online)
