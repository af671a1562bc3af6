"""The server's background work. Each duty is a timer around one pass that a test can call."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from towerwatch_server.backend import Backend
from towerwatch_server.blobs.sweeper import sweep_blobs
from towerwatch_server.db.database import IDLE_WRITER_SECONDS
from towerwatch_server.db.idempotency import forget_old_keys
from towerwatch_server.db.locks import Duty, sole_charge
from towerwatch_server.db.places import reserved_places
from towerwatch_server.events.service import expire_events
from towerwatch_server.job_kinds import KINDS
from towerwatch_server.metrics.ingest import forget_old_batch_ids
from towerwatch_server.mlflow.models import purge_deleted_models
from towerwatch_server.queue import rescue
from towerwatch_server.queue.claims import forget_old_workers
from towerwatch_server.queue.preemption import request_preemptions
from towerwatch_server.runs import tracked
from towerwatch_server.runs.trash import empty_trash
from towerwatch_server.uploads.service import expire_uploads

log = logging.getLogger(__name__)

_LONGEST_CLEANING_SECONDS = 900


def rescue_pass(backend: Backend) -> None:
    """Notice the workers and tracked runs that have fallen silent."""
    settings = backend.settings
    shortest_silence = min(settings.lease_seconds, settings.silence_seconds)
    with backend.db.write() as tx:
        if since := rescue.away_since(tx, shortest_silence):
            rescue.keep_workers_registered(tx, since, settings.lease_seconds)
            rescue.extend_all_leases(tx, settings.lease_seconds)
            tracked.forgive_silence(tx)
        tracked.mark_silent_runs_lost(tx, settings.silence_seconds)
        listening_at = tx.now
    rescue.rescue_expired(backend, KINDS, listening_at)


def preemption_pass(backend: Backend) -> None:
    """Two at once could each stop a different run for the same waiting one."""
    with sole_charge(backend.db, Duty.PREEMPTION, IDLE_WRITER_SECONDS) as in_charge:
        if in_charge:
            request_preemptions(backend.db)


def cleaning_pass(backend: Backend) -> None:
    """Reclaim the space of all that has expired or that nothing refers to."""
    with sole_charge(backend.db, Duty.CLEANING, _LONGEST_CLEANING_SECONDS) as in_charge:
        if in_charge:
            _clean(backend)


def _clean(backend: Backend) -> None:
    with backend.db.write() as tx:
        expire_uploads(tx)
        forget_old_keys(tx)
        forget_old_workers(tx)
    expire_events(backend.db)
    forget_old_batch_ids(backend.db)
    empty_trash(backend)
    purge_deleted_models(backend)
    sweep_blobs(backend)
    backend.db.release_free_pages()


def full_disk_pass(backend: Backend) -> None:
    """Whoever deletes something to make room should not have to wait minutes for it."""
    if backend.disk.is_full() or (backend.blob_disk and backend.blob_disk.is_full()):
        cleaning_pass(backend)


@contextmanager
def running_duties(backend: Backend) -> Iterator[None]:
    settings = backend.settings
    intervals = {
        rescue_pass: min(1.0, settings.lease_seconds / 8),
        preemption_pass: 0.5,
        full_disk_pass: 2.0,
        cleaning_pass: min(60.0, max(0.5, settings.grace_seconds / 2)),
    }
    threads = [
        threading.Thread(target=_repeat, args=(backend, duty, seconds), name=duty.__name__)
        for duty, seconds in intervals.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        backend.closing.set()
        for thread in threads:
            thread.join()


def _repeat(backend: Backend, duty: Callable[[Backend], None], seconds: float) -> None:
    failing = False
    while not backend.closing.is_set():
        try:
            with reserved_places():
                duty(backend)
            if failing:
                log.info("%s works again.", duty.__name__)
            failing = False
        except Exception:  # The edge of the thread: the database may be back for the next pass.
            if not failing:
                log.exception("%s failed, and will be tried again until it works", duty.__name__)
            failing = True
        backend.closing.wait(seconds)
