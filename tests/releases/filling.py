"""Fill a home with every kind of record, by real workers and tiny models, from generated data."""

import math
import socket
import subprocess
import sys
from unittest import mock

import numpy as np
import sqlalchemy as sa

from tests.support.cluster import Cluster, environment
from tests.support.datasets import noisy_patterns
from tests.support.pictures import class_folders
from tests.support.scan_files import SHUFFLED, nifti, tarred
from tests.support.server import Api, checked
from tests.support.volumes import phantom
from tests.support.waiting import wait_for
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.access import tokens
from towerwatch_server.queue.tables import attempts

TOKEN = "tw_" + "0" * 64
"""An admin's, in every recorded home. The secrets of its other tokens are thrown away."""

CLASSIFIER = {
    "dataset": "patterns",
    "epochs": 3,
    "batch_size": 2,
    "model": {"width": 2, "dropout": 0},
    "watch": {"every_steps": 50, "histogram_every_steps": 150, "sample_images": 4},
    "checkpoints": {"keep_best": 3},
}
SEGMENTER = {
    "dataset": "phantoms",
    "epochs": 2,
    "batch_size": 1,
    "input": {"size": 8},
    "model": {"name": "fcn3d", "filters": [4, 4], "stride": 2},
    "validation": {"regions": {"whole": [1, 4]}},
    "watch": {"sample_images": 1},
}
LONG_STEPS, SPIKE_STEP = 140_000, 77_777
"""Of a series that has outlines on two levels."""
_SCRIPT = """
import sys, towerwatch
unsaid = dict.fromkeys(["command", "git.commit", "git.dirty"])
away = {"server": sys.argv[1], "outage_seconds": 0}
with towerwatch.track("lab", "unsent", {"lr": 0.1}, unsaid, **away) as run:
    for step, loss in enumerate([0.5, float("nan"), 0.25], 1):
        run.log({"loss": loss}, step)
    run.log_confusion([[3, 1], [0, 4]], ["cat", "dog"])
    run.log_file("notes.txt")
"""


class Workers(Cluster):
    """Real workers for a server in this process, whose clock and duties the caller commands."""

    def _start_server(self, server):
        self.url, self.api = server.url, Api(server.url, token=TOKEN)
        self.variables = {"TOWERWATCH_TOKEN": TOKEN}


def fill(server, folder):
    with mock.patch.object(tokens, "new_secret", return_value=TOKEN):
        server.token("admin", "ada")
    server.api.write("/session", {"token": server.token("viewer")})
    server.api.write("/tokens/root", method="DELETE")
    with Workers(folder, server) as cluster:
        worker = cluster.start_worker()
        _add_classifiers(cluster, worker, server.backend)
        segmenter = _add_segmenter(cluster)
        worker.end()
        server.let_pass(1)
        server.clean()
        _add_waiting(cluster, segmenter)
        _add_tracked(cluster.api)
    with Api(server.url, "/api/2.0", TOKEN) as mlflow:
        _add_mlflows(mlflow)


def leave_spool(spool, folder):
    """Run a script whose server is away: a port of ours that does not listen."""
    (folder / "notes.txt").write_text("Logged during an outage.\n")
    with socket.socket() as away:
        away.bind(("127.0.0.1", 0))
        command = [sys.executable, "-c", _SCRIPT, f"127.0.0.1:{away.getsockname()[1]}"]
        variables = environment(TOWERWATCH_SPOOL=str(spool))
        subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)


def pictures_to_predict():
    return noisy_patterns(3, classes=3)[0]


def scan_files(folder, seed, spacing=(1, 1, 1)):
    image, mask = phantom(seed, (9, 8, 8))
    parts = {"t1": image[..., 0].astype(np.int16), "seg": np.uint8([0, 1, 4])[mask]}
    return {f"{folder}/{name}.nii.gz": nifti(v, spacing, SHUFFLED) for name, v in parts.items()}


def infer(api, run, kind, archive=None):
    """The path of a prediction or an evaluation that has succeeded."""
    body = {"upload": checked(api.post("/uploads", content=archive))["id"]} if archive else {}
    job = f"/{kind}/" + api.write(f"{run}/checkpoints/best/{kind}", body)["id"]
    wait_for(lambda: api.read(job)["state"] in FINAL_STATES, job, timeout=300)
    assert api.read(job)["state"] == "succeeded", api.read(job)["error"]
    return job


def _add_classifiers(cluster, worker, backend):
    api = cluster.api
    pixels, labels = noisy_patterns(330, classes=3)
    splits = ["train"] * 300 + ["val"] * 18 + ["test"] * 12
    folders = [f"{split}/c{label}" for split, label in zip(splits, labels, strict=True)]
    # The last picture is the first again, which the import reports as a problem.
    cluster.add_dataset("patterns", class_folders([*pixels, pixels[0]], [*folders, "test/c0"]))

    labels = {"project": "lab", "group": "first", "tags": {"by": "Éva"}, "notes": "Ünbroken"}
    run = cluster.submit(CLASSIFIER, name="classifier", **labels)
    cluster.reaches(run, "succeeded")
    first = next(api.items(f"{run}/checkpoints"))
    api.write(f"{run}/checkpoints/{first['id']}", {"pinned": True}, method="PATCH")
    infer(api, run, "predictions", class_folders(pictures_to_predict(), ["new"] * 3))
    infer(api, run, "evaluations")

    fork = {"name": "fork", "checkpoint": first["id"], "spec": {"max_steps": first["step"] + 5}}
    cluster.reaches("/runs/" + api.write(f"{run}/fork", fork)["id"], "succeeded")
    ruinous = {"init": {"run": run[6:]}, "optimizer": {"name": "sgd", "learning_rate": 1e30}}
    cluster.reaches(cluster.submit({"dataset": "patterns"} | ruinous, name="broken"), "failed")
    _add_paused(cluster, worker, backend)


def _add_paused(cluster, worker, backend):
    """The classifier again: killed, which sets points aside, and then paused in mid-epoch."""
    run = cluster.submit(CLASSIFIER, name="paused classifier")
    cluster.trains(run)
    worker.child().kill()
    cluster.trains(run, attempt=2)
    (child := worker.child()).suspend()  # It would finish before its next heartbeat.
    cluster.api.write(f"{run}/pause")

    def lease():
        with backend.db.read() as tx:
            return tx.scalar(sa.select(attempts.c.expires_at).where(attempts.c.ended_at.is_(None)))

    before = lease()
    wait_for(lambda: lease() != before, "a heartbeat, which tells the worker of the pause")
    child.resume()
    cluster.reaches(run, "paused")


def _add_segmenter(cluster):
    api, files = cluster.api, {}
    for seed, folder in enumerate(["train/a", "train/b", "val/c", "val/d"]):
        files |= scan_files(folder, seed, (1, 1, 2) if folder == "val/d" else (1, 1, 1))
    cluster.add_dataset("phantoms", tarred(files))
    run = cluster.submit(SEGMENTER, name="segmenter")
    cluster.reaches(run, "succeeded")
    infer(api, run, "predictions", scan_files("new", 9)["new/t1.nii.gz"])
    infer(api, run, "evaluations")
    return run


def _add_waiting(cluster, segmenter):
    longer = {"name": "paused segmenter", "spec": {"epochs": 3}}
    cluster.api.write(f"/runs/{cluster.api.write(f'{segmenter}/fork', longer)['id']}/pause")
    cluster.submit(CLASSIFIER | {"epochs": 1}, name="queued", priority=-1)


def _add_tracked(api):
    def tracked(name, **fields):
        body = {"name": name, "params": {"lr": 0.1, "net": {"depth": [1, None]}}, **fields}
        return "/runs/" + api.write("/runs", body, headers={"Idempotency-Key": name})["id"]

    run = tracked("tracked", tags={"by": "Éva"})
    losses = np.random.default_rng(0).random(1100).tolist()
    losses[7:10] = math.nan, math.inf, -math.inf
    api.log(run, "loss", losses)
    api.log(run, "odd steps", [-0.0, 5e-324, 1e308, 2], [-5, 3, 3, 2**53 - 1])
    long = [9.0 if step == SPIKE_STEP else step % 4 for step in range(1, LONG_STEPS + 1)]
    api.log(run, "long", long)
    confusion = {"step": 2, "classes": ["cat", "dog"], "matrix": [[3, 1], [0, 4]]}
    api.write(f"{run}/confusion", confusion, method="PUT")
    point = {"step": 2, "tensors": {"head/kernel": [4, 3]}, "statistics": {"norms": ["NaN"]}}
    api.write(f"{run}/weight-stats", point, method="PUT")
    checked(api.put(f"{run}/files/plots/é.bin", content=bytes(range(256))))
    api.write(f"{run}/finish")

    # Its end seals its points. Those after it stay unsealed, and it is never found silent.
    run = tracked("running", silence_seconds=1e9)
    api.log(run, "loss", [0.75, math.nan])
    api.write(f"{run}/finish")
    api.write(f"{run}/resume")
    api.log(run, "loss", [0.5, math.inf], [3, 4], batch_id="tail")

    run = tracked("trashed")
    api.log(run, "loss", [1.0])
    api.write(f"{run}/finish", {"state": "failed", "reason": "It was a mistake."})
    api.write(run, method="DELETE")


def _add_mlflows(mlflow):
    pairs = [{"key": "by", "value": "Éva"}]
    experiment = mlflow.write("/mlflow/experiments/create", {"name": "theirs", "tags": pairs})
    info = mlflow.write("/mlflow/runs/create", experiment | {"run_name": "mlflow"})["run"]["info"]
    run = {"run_id": info["run_id"]}
    new = experiment | {"source_run_id": info["run_id"], "tags": pairs, "params": pairs}
    model = mlflow.write("/mlflow/logged-models", new)["model"]["info"]
    link = {"model_id": model["model_id"], "step": 1}
    metric = link | {"key": "rmse", "value": 0.5, "timestamp": info["start_time"]}
    batch = {"metrics": [metric], "params": pairs, "tags": pairs}
    mlflow.write("/mlflow/runs/log-batch", run | batch)
    dataset = {"name": "iris", "digest": "a1", "source_type": "code", "source": "{}"}
    mlflow.write("/mlflow/runs/log-inputs", run | {"datasets": [{"dataset": dataset}]})
    mlflow.write("/mlflow/runs/outputs", run | {"models": [link]})
    for owner in (info, model):
        folder = owner["artifact_uri"].partition(":")[2]
        checked(mlflow.put(f"/mlflow-artifacts/artifacts{folder}/MLmodel", content=b"flavors: {}"))
    mlflow.write("/mlflow/runs/update", run | {"status": "FINISHED"})
