"""A worker that speaks the protocol and trains nothing, one call at a time."""

import hashlib
import itertools
import tempfile
import uuid
from pathlib import Path

import numpy as np

from tests.support import datasets
from tests.support.server import Api, checked
from towerwatch.formats.confusion_cells import cells_of
from towerwatch.formats.predicted_items import PredictedItems
from towerwatch.formats.scored_examples import ScoredExamples
from towerwatch.formats.texts import pack_texts
from towerwatch.spec.timeline import Position, batches, last_step
from towerwatch.wire import protocol, reports
from towerwatch.wire.card import ClassifierCard, Origin, Tensor
from towerwatch.wire.checkpoints import Variable
from towerwatch.wire.metrics import Points
from towerwatch.wire.queue import Gpu
from towerwatch.wire.runs import Environment
from towerwatch.wire.weight_stats import ACTIVATION_STATISTICS, PARAMETER_STATISTICS, WatchedLayers
from towerwatch_worker.inference.spreadsheet import write_rows

LAYERS = WatchedLayers(
    param_names=["stem/kernel", "head/kernel", "head/bias"],
    param_shapes=[[3, 3, 1, 4], [4, 3], [3]],
    activation_names=["stem/relu", "head/logits"],
    activation_shapes=[[8, 8, 4], [3]],
)
ENVIRONMENT = Environment(
    device="cpu", hardware="none", tensorflow="0", keras="0", towers=1, machines=1,
    intra_op_threads=1, inter_op_threads=1, onednn=False, deterministic=True,
)  # fmt: skip


class FakeWorker:
    def __init__(
        self,
        url,
        name="worker",
        gpus=0,
        cpu_slots=1,
        unavailable=None,
        models=(),
        token=None,
        peer=None,
    ):
        self.http = Api(url, "/api/worker", token)
        self.http.headers[protocol.PROTOCOL_HEADER] = str(protocol.PROTOCOL)
        self.holding = set()
        self._process, self._claims = uuid.uuid4().hex, itertools.count()
        reasons = unavailable or {}
        devices = [
            Gpu(index=n, uuid=f"GPU-{n}", name="fake", memory_bytes=1, unavailable=reasons.get(n))
            for n in range(gpus)
        ]
        self.info = protocol.WorkerInfo(
            id=name,
            name=name,
            cpu_slots=cpu_slots,
            gpus=devices,
            models=list(models),
            peer_address=peer,
        )

    def claim(self, wait=0):
        """The new attempt, or None. Either way the worker is now registered."""
        if reply := self.http.write("/claim", self.next_claim(wait)):
            return Attempt(self, protocol.Assignment.model_validate(reply))
        return None

    def next_claim(self, wait=0):
        turn = {"process": self._process, "number": next(self._claims), "wait_seconds": wait}
        claim = protocol.Claim(worker=self.info, holding=list(self.holding), **turn)
        return claim.model_dump(mode="json")

    def check_out(self, **departure):
        self.http.write("/check-out", {"worker_id": self.info.id, **departure})

    def add_dataset(self, api, name="shapes", **contents):
        """Upload, create and import a data set. By default an epoch of it is 4 steps."""
        upload = checked(api.post("/uploads", content=b"an archive"))
        created = api.write("/datasets", {"name": name, "upload": upload["id"]})
        self.claim().import_pictures(**contents)
        return api.read(f"/datasets/{name}@{created['version']}")


class Attempt:
    embedding_layer = "head.embedding"

    def __init__(self, worker, assignment):
        self.worker, self.job, self.gpus = worker, assignment.job, assignment.gpus
        self.id, self.token, self.sequence = assignment.attempt, assignment.token, 0
        self.limits, self.rank = assignment.limits, assignment.rank
        self.step, self._log_end, self._predicted = 0, 0, 0
        worker.holding.add(self.id)

    @property
    def headers(self):
        return {protocol.ATTEMPT_TOKEN_HEADER: self.token, "Content-Type": "application/json"}

    def request(self, method, path, **options):
        url = f"/attempts/{self.id}{path}"
        return self.worker.http.request(method, url, headers=self.headers, **options)

    def heartbeat(self, **system):
        """What the server asks for: None, `cancel`, `pause` or `preempt`."""
        return checked(self.request("POST", "/heartbeat", json={"system": system}))["stop"]

    def put(self, data):
        ref = reports.BlobRef(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
        checked(self.request("PUT", f"/blobs/{ref.sha256}", content=data))
        return ref

    def fetch(self, ref):
        return self.request("GET", f"/blobs/{ref.sha256}").raise_for_status().content

    def deliver(self, *news, log=None):
        """The raw reply. The sequence stays, so the same call again is a resend."""
        numbered = enumerate(news, self.sequence + 1)
        entries = [protocol.Entry(sequence=n, report=report) for n, report in numbered]
        delivery = protocol.Delivery(entries=entries, log=log)
        return self.request("POST", "/reports", content=delivery.model_dump_json())

    def report(self, *news):
        self.sequence = checked(self.deliver(*news))["sequence"]

    def log(self, text):
        end = self._log_end + len(text.encode())
        piece = protocol.LogText(start=self._log_end, end=end, text=text)
        self._log_end = checked(self.deliver(log=piece))["log_offset"]

    def end(self, outcome="succeeded", reason=None):
        self.report(reports.Outcome(outcome=outcome, reason=reason))
        self.worker.holding.discard(self.id)

    def put_written(self, write):
        """Upload the file that `write` makes at the path that it is given."""
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "file"))
            return self.put(Path(folder, "file").read_bytes())

    def predict(self, *sources, probability=0.5):
        """Report the next items. One named `*.txt` is an error, and the others are of class 1."""
        job, count = self.job, len(sources)
        first = job.item_count + self._predicted
        errors = ["It is text." if source.endswith(".txt") else None for source in sources]
        items = PredictedItems(
            list(sources),
            errors,
            labels=np.tile(np.int32([1, 0, 2][: job.top]), (count, 1)),
            probabilities=np.tile(np.float32([probability, 0.25, 0.25][: job.top]), (count, 1)),
            embeddings=np.ones((count, 2 * job.embedding), np.float32),
        )
        classes = job.model.classes
        table = self.put_written(lambda file: write_rows(file, items, classes, heading=first == 0))
        files = {"items": self.put_written(items.write), "csv": table}
        bad = count - errors.count(None)
        self.report(reports.Predicted(first=first, count=count, errors=bad, **files))
        self._predicted += count
        return self

    def evaluate(self, labels=(0, 1), predictions=(0, 0), losses=(0.5, 1.5)):
        classes = len(self.job.model.classes)
        confusion = np.zeros((classes, classes), int)
        np.add.at(confusion, (labels, predictions), 1)
        examples = ScoredExamples(
            np.arange(len(labels)) + 100,
            *(np.int32(labels), np.int32(predictions)),
            *(np.full(len(labels), 0.5, np.float32), np.float32(losses)),
            *pack_texts(f"{n}.png" for n in range(len(labels))),
        )
        metrics = {"loss": np.mean(losses), "accuracy": confusion.trace() / len(labels)}
        file = self.put_written(examples.write)
        self.report(
            reports.Evaluated(metrics=metrics, confusion=cells_of(confusion), examples=file)
        )
        return self

    def import_pictures(self, count=160, classes=3, train=128, seed=0, shards=2, **facts):
        """`facts` replace what the import found, and `names` the names of the classes."""
        pixels, labels = datasets.noisy_patterns(count, classes, seed=seed)
        files = datasets.store(self, pixels, labels, train, per_shard=max(1, count // shards))
        facts["classes"] = facts.pop("names", files.facts.classes)
        files = files.model_copy(update={"facts": files.facts.model_copy(update=facts)})
        written = [reports.ShardWritten(file=shard) for shard in files.shards]
        self.report(*written, reports.Imported(**dict(files)))
        self.end()

    def start(self):
        """Go on from the checkpoint that the job names, if any. A state's text holds its step."""
        if self.job.resume is not None:
            self.step = int(self.fetch(self.job.resume.state).split()[-1])
        shapes = zip(LAYERS.param_names, LAYERS.param_shapes, strict=True)
        variables = [Variable(name=name, shape=shape, trainable=True) for name, shape in shapes]
        facts = {"environment": ENVIRONMENT, "layers": LAYERS, "variables": variables}
        self.report(reports.Started(inexact_reasons=[], **facts))
        return self

    def train(self, until, loss=lambda step: 1 / step):
        """Report `train/loss` for each step up to `until`, and a log point at the last."""
        steps, self.step = list(range(self.step + 1, until + 1)), until
        series = [Points(name="train/loss", steps=steps, values=list(map(loss, steps)))]
        self.report(reports.Metrics(step=until, epoch=self._epoch, series=series), log_point(until))
        return self

    def checkpoint(self):
        self.report(self.checkpoint_report())
        return self

    def epoch(self, val_loss, confusion=None):
        """Train to the end of the epoch, and score it."""
        self.train_epoch()
        metrics = {"train/loss": 1 / self.step, "train/learning_rate": 0.5, "val/loss": val_loss}
        card = ClassifierCard(
            **self.card_fields(metrics), task="classification", preprocessing=[],
            tta="none", embedding_layer=self.embedding_layer,
        )  # fmt: skip
        confusion = confusion or np.eye(len(card.classes), dtype=int)
        return self.score(metrics, confusion=confusion, card=card)

    def train_epoch(self):
        self.train(self.step - self.step % self.epoch_steps + self.epoch_steps)

    def score(self, metrics, confusion, **fields):
        model = self.put(f"model of {self.job.name} at {self.step}".encode())
        scores = reports.Scores(
            metrics=metrics, model=model, confusion=cells_of(confusion), **fields
        )
        series = [
            Points(name=name, steps=[self.step], values=[value])
            for name, value in metrics.items()
            if name.startswith("val/")
        ]
        validated = reports.Metrics(step=self.step, epoch=self._epoch, series=series)
        self.report(validated, self.checkpoint_report(scores))
        return self

    def finish(self, *val_losses):
        """Score an epoch for each loss, or else all that remain, and succeed."""
        left = last_step(self.job.spec, self.job.dataset.facts.splits["train"]) - self.step
        for val_loss in val_losses or [1 / n for n in range(1, -(-left // self.epoch_steps) + 1)]:
            self.epoch(val_loss)
        self.end()

    def checkpoint_report(self, scores=None):
        done, within = divmod(self.step, self.epoch_steps)
        at = Position(step=self.step, epoch=done + 1, offset=within * self.job.spec.batch_size)
        state = self.put(f"state of {self.job.name} at {self.step}".encode())
        return reports.Checkpointed(epoch=self._epoch, position=at, state=state, scores=scores)

    @property
    def epoch_steps(self):
        return batches(self.job.spec, self.job.dataset.facts.splits["train"])

    @property
    def _epoch(self):
        return -(-self.step // self.epoch_steps)

    def card_fields(self, metrics):
        tensor = Tensor(shape=[None], axes=["batch"], range=[0, 1], meaning="nothing")
        origin = Origin(
            run=self.job.run, name=self.job.name, step=self.step, epoch=self._epoch,
            dataset=self.job.spec.dataset, fingerprint="", model={}, versions={},
        )  # fmt: skip
        facts = {"classes": self.job.dataset.facts.classes, "metrics": metrics}
        return {**facts, "input": tensor, "output": tensor, "origin": origin}


def log_point(step):
    """Each value tells where it belongs: 1000 * step + 10 * its statistic's number + its row."""
    rows = dict.fromkeys(PARAMETER_STATISTICS, len(LAYERS.param_names))
    rows |= dict.fromkeys(ACTIVATION_STATISTICS, len(LAYERS.activation_names))
    statistics = {
        name: [1000 * step + 10 * number + row for row in range(count)]
        for number, (name, count) in enumerate(rows.items())
    }
    return reports.LogPoint(step=step, statistics=statistics)
