"""Data sets whose validation examples a test lists, and runs that score on them as it says."""

from dataclasses import replace

import numpy as np

from tests.support.datasets import facts_of
from tests.support.fake_examples import FakeLedger
from tests.support.fake_segmenter import score_epoch
from tests.support.server import checked
from tests.support.volumes import volume_facts
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.texts import pack_texts
from towerwatch.wire.reports import Imported, ShardWritten


class Rivals:
    def __init__(self, api, worker):
        self.api, self.worker = api, worker

    def dataset(self, contents, labels=None, subjects=0, train=4, name="set", **facts):
        """Without labels it has volumes. The index is all there is: no example can be read."""
        count = len(contents)
        found = volume_facts(train, count) if labels is None else facts_of(train)
        splits = {"train": train, "validation": count}
        found = found.model_copy(update={"splits": splits, **facts})
        counts = {split: [1] * len(found.classes) for split in splits}
        found = found.model_copy(update={"class_counts": counts})

        def column(values, dtype):
            return np.pad(np.broadcast_to(values, count).astype(dtype), (train, 0))

        ends, names = pack_texts(f"{n}.png" for n in range(train + count))
        index = replace(
            DatasetIndex.of([]),
            splits=column(1, np.uint8),
            labels=column(0 if labels is None else labels, np.int32),
            shards=column(0, np.int32),
            offsets=column(0, np.int64),
            lengths=column(0, np.int64),
            source_ends=ends,
            source_bytes=names,
            contents=column(contents, np.uint64),
            subjects=column(subjects, np.uint64),
        )
        upload = checked(self.api.post("/uploads", content=b"an archive"))
        self.api.write("/datasets", {"name": name, "upload": upload["id"]})
        attempt = self.worker.claim()
        shard, stored = attempt.put(b"no records"), attempt.put_written(index.write)
        attempt.report(
            ShardWritten(file=shard), Imported(facts=found, index=stored, shards=[shard])
        )
        attempt.end()

    def submit(self, **spec):
        return self.api.write("/runs", {"spec": {"dataset": "set", **spec}})["id"]

    def classifier(self, *predictions, losses=None, sureness=1, **spec):
        """An epoch for each list of predictions, or None to record none. The last is the best."""
        run = self.submit(epochs=len(predictions), **spec)
        attempt = self.worker.claim().start()
        ledger, classes = FakeLedger(attempt), len(attempt.job.dataset.facts.classes)
        for number, own in enumerate(predictions):
            if own is not None:
                logits = np.eye(classes)[own] * np.reshape(sureness, (-1, 1))
                ledger.classified("validation", logits, without=["probabilities"])
            attempt.epoch(losses[number] if losses else 1 / (number + 1))
        attempt.end()
        return run

    def segmenter(self, dice, **spec):
        """`dice` has a row for each case, and a column for each class."""
        run, masks = self.submit(epochs=1, **spec), [np.zeros((2, 2, 2), np.uint8)] * len(dice)
        score_epoch(self.worker.claim().start(), masks, dice).end()
        return run

    def compare(self, a, b, expect=200, **query):
        return self.api.read("/comparisons", expect, a=a, b=b, **query)
