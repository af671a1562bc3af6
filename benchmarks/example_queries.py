"""Time each kind of query on a run with made-up figures for a million examples in 20 epochs.

The server is a process of its own, started afresh before each kind, so a first call finds none of
the data in its memory. It exits with 1 if any query takes 300 ms.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.support import datasets
from tests.support.cluster import Cluster
from tests.support.fake_examples import FakeLedger
from tests.support.fake_worker import Attempt, FakeWorker
from tests.support.memory import peak_mebibytes
from tests.support.server import Api, checked
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.texts import pack_texts
from towerwatch.wire.reports import Imported, ShardWritten
from towerwatch_server.db.paging import PageRequest, pinned, slice_page

BOUND_MS = 300
VALIDATION = 50_000


def import_dataset(api: Api, worker: FakeWorker, train: int, classes: int) -> None:
    """A name and a label for each example. All show the same few pictures."""
    upload = checked(api.post("/uploads", content=b"an archive"))
    api.write("/datasets", {"name": "large", "upload": upload["id"]})
    attempt, random, count = worker.claim(), np.random.default_rng(0), train + VALIDATION
    files = datasets.store(attempt, *datasets.noisy_patterns(2 * classes, classes), classes, 10**6)
    few = DatasetIndex.decode(attempt.fetch(files.index))
    labels = random.integers(classes, size=count)
    splits = random.permutation(np.arange(count) >= train).astype(np.uint8)
    ends, names = pack_texts(f"photos/class{label}/{n:09}.jpg" for n, label in enumerate(labels))
    columns = {name: column[labels] for name, column in vars(few).items()}
    columns.update(splits=splits, source_ends=ends, source_bytes=names)
    index = DatasetIndex(**columns)
    facts = files.facts.model_copy(update={"splits": {"train": train, "validation": VALIDATION}})
    imported = Imported(facts=facts, index=attempt.put_written(index.write), shards=files.shards)
    attempt.report(*(ShardWritten(file=shard) for shard in files.shards), imported)
    attempt.end()


def record(attempt: Attempt, epochs: int, classes: int) -> None:
    ledger, random = FakeLedger(attempt), np.random.default_rng(1)
    for epoch in range(1, epochs + 1):
        for split in ("validation", "train"):
            labels = ledger.labels(split)
            logits = random.standard_normal((len(labels), classes), np.float32)
            logits[np.arange(len(labels)), labels] += 4 * epoch / epochs
            kept = logits.nbytes <= attempt.job.spec.watch.probabilities_mib << 20
            # As with a ragged last batch that is dropped, which gives suspicion more to read.
            met = random.random(len(labels)) > (1e-4 if split == "train" else -1)
            ledger.classified(split, logits, met, without=() if kept else ("probabilities",))
        attempt.epoch(1 / epoch)
    attempt.end()


def queries(train: int, epochs: int) -> Iterator[tuple[str, str]]:
    deep = pinned(epochs, slice_page(train, PageRequest(train // 2, None))[1])
    path = "/examples?split=train"
    yield "in order", path
    yield "a confusion cell", f"{path}&label=class1&prediction=class2&sort=loss"
    yield "the wrong ones", f"{path}&wrong=true&sort=loss"
    for name, sort in (("hardest", "loss"), ("suspicion", "suspicion")):
        yield name, f"{path}&sort={sort}"
        yield f"{name}, 1,000 from the middle", f"{path}&sort={sort}&limit=1000&cursor={deep}"
    yield "one example's history", f"/examples/{train // 2}"
    yield "its picture", f"/examples/{train // 2}/image"
    yield "loss per class", "/class-losses?split=train"


def restart(cluster: Cluster) -> None:
    cluster.server.kill()
    cluster.restart_server()
    cluster.api.get("/no-such-route")  # FastAPI sets each route up when a request first passes it.


def milliseconds(cluster: Cluster, path: str) -> tuple[float, float]:
    """On the clock, and of the server's processor time, which other programs' load alters less."""
    server = cluster.server.process
    used, start = sum(server.cpu_times()[:2]), time.perf_counter()
    cluster.api.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start), 1000 * (sum(server.cpu_times()[:2]) - used)


def peak_megabytes(cluster: Cluster) -> float:
    return float(peak_mebibytes(cluster.server.process.pid) * 2**20 / 1e6)


def measure_download(cluster: Cluster, path: str) -> str:
    before, start = peak_megabytes(cluster), time.perf_counter()
    with cluster.api.stream("GET", path) as reply:
        size = sum(map(len, reply.raise_for_status().iter_bytes()))
    seconds, grown = time.perf_counter() - start, peak_megabytes(cluster) - before
    return f"{size / 1e6:,.0f} MB in {seconds:.1f} s, and the server grew by {grown:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=1_000_000)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--calls", type=int, default=15)
    arguments = parser.parse_args()
    train, epochs, slowest = arguments.examples, arguments.epochs, 0.0

    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder), "--lease-seconds", 3600) as cluster,
    ):
        api, worker = cluster.api, FakeWorker(cluster.url)
        import_dataset(api, worker, train, arguments.classes)
        spec = {"dataset": "large", "epochs": epochs, "batch_size": 4096}
        run = "/runs/" + api.write("/runs", {"spec": spec})["id"]
        record(worker.claim().start(), epochs, arguments.classes)
        size = api.read(run)["size_bytes"]
        each = size / epochs / (train + VALIDATION)
        print(f"{size / 1e6:,.0f} MB: {each:.1f} bytes for each example and epoch")

        print(f"{'ms':36}{'first':>8}{'its CPU':>8}{'later':>8}{'its CPU':>8}")
        for name, path in queries(train, epochs):
            restart(cluster)
            times = np.array(
                [milliseconds(cluster, run + path) for _ in range(arguments.calls + 1)]
            )
            figures = (*times[0], *times[1:].mean(axis=0))
            print(f"{name:36}" + "".join(f"{figure:8.0f}" for figure in figures), flush=True)
            slowest = max(slowest, times[:, 0].max().item())
        for file in (
            "examples.csv?split=train",
            "examples.h5?split=train",
            "examples.h5?split=train&epoch=all",
        ):
            restart(cluster)
            print(f"{file:36}{measure_download(cluster, f'{run}/{file}')}", flush=True)
        print(f"the slowest query: {slowest:.0f} ms")
    sys.exit(slowest >= BOUND_MS)


if __name__ == "__main__":
    main()
