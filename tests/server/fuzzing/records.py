"""Fill a server with every kind of record, in every state, and put them back on demand."""

import json
import math
from dataclasses import dataclass, field

import numpy as np

from tests.support.fake_examples import FakeLedger
from tests.support.fake_segmenter import add_volumes, evaluate_cases, score_epoch, segment
from tests.support.fake_worker import ENVIRONMENT, LAYERS
from tests.support.server import checked
from tests.support.volumes import case_of, phantom
from towerwatch.wire import reports
from towerwatch.wire.datasets import DatasetProblem
from towerwatch.wire.warm_start import WarmStart
from towerwatch.wire.weight_stats import Histogram
from towerwatch_server.db.schema import metadata

FILE = "plots/a.png"
HISTOGRAM = Histogram(low=-1, high=1, counts=[1] * 64)
HISTOGRAMS = reports.Histograms(step=4, weights=[HISTOGRAM] * 3, gradients=[HISTOGRAM] * 3)
STARTED = reports.Started(
    environment=ENVIRONMENT, inexact_reasons=[], layers=LAYERS,
    variables=[{"name": "head/bias", "shape": [3], "trainable": True}],
    warm_start=WarmStart(origin="there", loaded=[], fresh=[], unused=["c"]),
)  # fmt: skip
BREAKDOWN = reports.Breakdown(step=5, place="output", layers=["stem/relu"], loss=math.nan)
CONFUSION = {"step": 2, "classes": ["cat", "dog"], "matrix": [[3, 1], [0, 4]]}
LOG_POINT = {
    "step": 2,
    "tensors": {"head/kernel": [4, 3]},
    "statistics": {"norms": ["NaN"], "gradnorms": [1]},
    **dict.fromkeys(("weights", "gradients"), (HISTOGRAM.model_dump(),)),
}


@dataclass
class Records:
    """Ids, by what is special about each."""

    upload: str
    runs: dict = field(default_factory=dict)
    predictions: dict = field(default_factory=dict)
    evaluations: dict = field(default_factory=dict)
    attempts: dict = field(default_factory=dict)
    """Those that are still open, by their job's kind."""
    partner: object = None
    """The second machine of the one that trains."""
    experiments: list = field(default_factory=list)
    model: str = ""
    token: str = ""
    reports: list = field(default_factory=list)
    """One of each sort that a worker has delivered, as JSON."""


def fill(api, mlflow, worker, partner):
    records = Records(checked(api.post("/uploads", content=b"an archive"))["id"])
    records.token = api.write("/tokens", {"name": "spare"})["token"]
    delivered = []
    worker.http.event_hooks["request"].append(delivered.append)
    _add_classifier(api, worker, records)
    _add_segmenter(api, worker, records)
    _add_tracked(api, mlflow, records)
    _add_unfinished(api, worker, partner, records)
    for run in records.runs.values():
        checked(api.put(f"/runs/{run}/files/{FILE}", content=b"a picture"))
    api.write(f"/runs/{records.runs['trashed']}", method="DELETE")
    records.reports = _one_of_each(delivered)
    return records


def restorer(backend):
    """Returns a function that puts every row back. No file goes meanwhile, as no duty runs."""
    with backend.db.read() as tx:
        saved = {
            table: [row._asdict() for row in tx.all(table.select().order_by(*table.primary_key))]
            for table in metadata.sorted_tables
        }

    def restore():
        with backend.db.write() as tx:
            for table in reversed(saved):
                tx.execute(table.delete())
            for table, rows in saved.items():
                tx.each(table.insert(), rows)

    return restore


def _one_of_each(requests):
    deliveries = [json.loads(one.content) for one in requests if one.url.path.endswith("/reports")]
    sent = [entry["report"] for delivery in deliveries for entry in delivery["entries"]]
    found = {report["kind"]: report for report in reversed(sent)}
    found["started"] = STARTED.model_dump(mode="json")
    assert len(found) == len(reports.BaseReport.__subclasses__())
    return list(found.values())


def _submit(api, dataset="shapes", **spec):
    return api.write("/runs", {"spec": {"dataset": dataset, "epochs": 2, **spec}})["id"]


def _infer(api, records, run, kind):
    body = {"upload": records.upload} if kind == "predictions" else {}
    return api.write(f"/runs/{records.runs[run]}/checkpoints/best/{kind}", body)["id"]


def _add_classifier(api, worker, records):
    """Its second epoch is full of numbers that are not finite."""
    worker.add_dataset(api)
    records.runs["classifier"] = _submit(api)
    attempt = worker.claim().start()
    ledger = FakeLedger(attempt)
    attempt.log("Training.\n")
    for loss in (0.5, math.nan):
        for split, count in (("train", 128), ("validation", 32)):
            logits = np.random.default_rng(0).normal(size=(count, 3))
            logits[3] = loss
            with np.errstate(invalid="ignore"):
                ledger.classified(split, logits)
        attempt.epoch(loss)
    written = reports.FileWritten(name="notes.txt", file=attempt.put(b"notes"))
    attempt.report(HISTOGRAMS, written, reports.Checkup(step=8))
    attempt.end()
    records.predictions["pictures"] = _infer(api, records, "classifier", "predictions")
    worker.claim().predict("a.png", "b.txt").predict("c.png", probability=math.nan).end()
    records.evaluations["pictures"] = _infer(api, records, "classifier", "evaluations")
    worker.claim().evaluate(losses=(math.inf, math.nan)).end()

    records.runs["broken"] = _submit(api, init={"run": records.runs["classifier"]})
    attempt = worker.claim()
    attempt.report(STARTED)
    attempt.train(4, loss=lambda _: -math.inf).report(BREAKDOWN)
    attempt.end("failed", "The loss is not finite.")


def _add_segmenter(api, worker, records):
    cases = [case_of(*phantom(seed)) for seed in range(4)]
    truths, dice = [case.truth.read() for case in cases[2:]], [[0.5, math.nan], [0.25, 1]]
    add_volumes(api, worker, cases, train=2)
    records.runs["segmenter"] = _submit(api, "scans", epochs=1)
    score_epoch(worker.claim().start(), truths, dice, losses=[math.nan, 1]).end()
    records.predictions["cases"] = _infer(api, records, "segmenter", "predictions")
    attempt = worker.claim()
    segment(attempt, 0, "a.nii.gz", b"a mask")
    segment(attempt, 1, "b.txt")
    attempt.end()
    records.evaluations["cases"] = _infer(api, records, "segmenter", "evaluations")
    evaluate_cases(worker.claim(), truths, dice).end()


def _add_tracked(api, mlflow, records):
    labels = {"params": {"lr": 0.1, "net": {"depth": [1, None]}}, "tags": {"by": "Éva"}}
    for name in ("tracked", "trashed"):
        records.runs[name] = api.write("/runs", {"name": name, **labels})["id"]
    run = records.runs["tracked"]
    api.log(f"/runs/{run}", "train/loss", [1.0, math.inf, math.nan])
    api.write(f"/runs/{run}/confusion", CONFUSION, method="PUT")
    api.write(f"/runs/{run}/weight-stats", LOG_POINT, method="PUT")

    tags = [{"key": "by", "value": "Éva"}]
    for name in ("kept", "deleted"):
        created = mlflow.write("/mlflow/experiments/create", {"name": name, "tags": tags})
        records.experiments.append(created["experiment_id"])
    mlflow.write("/mlflow/experiments/delete", created)
    model = {"experiment_id": "0", "source_run_id": run, "tags": tags}
    records.model = mlflow.write("/mlflow/logged-models", model)["model"]["info"]["model_id"]


def _add_unfinished(api, worker, partner, records):
    """A job of each kind in a worker's hands, one run paused, and one in the queue."""
    partner.claim()
    records.runs["running"] = _submit(api, epochs=4, machines=2)
    records.attempts["train"] = worker.claim().start().train(2).checkpoint()
    records.partner = partner.claim()
    records.predictions["running"] = _infer(api, records, "classifier", "predictions")
    records.attempts["predict"] = worker.claim()
    records.evaluations["running"] = _infer(api, records, "classifier", "evaluations")
    records.attempts["evaluate"] = worker.claim()
    api.write("/datasets", {"name": "importing", "upload": records.upload})
    records.attempts["import"] = worker.claim()
    problems = reports.Problems(problems=[DatasetProblem(file="a", kind="b", message="c")])
    records.attempts["import"].report(reports.Progress(fraction=0.5), problems)
    fork = f"/runs/{records.runs['classifier']}/fork"
    records.runs["paused"] = api.write(fork, {"checkpoint": "best"})["id"]
    api.write(f"/runs/{records.runs['paused']}/pause")
    records.runs["queued"] = _submit(api)
