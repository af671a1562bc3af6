"""Everything that a run leaves behind and that a kill must not change."""

import hashlib
import io
from contextlib import suppress

import h5py

from tests.support.datasets import noisy_patterns
from tests.support.pictures import class_folders
from tests.support.streams import replay

RESUMABLE = {
    "dataset": "patterns",
    "towers": 2,
    "epochs": 4,
    "batch_size": 8,
    "model": {"width": 8, "dropout": 0.3},
    "input": {"augment": ["flip_left_right", "shift", "brightness"]},
    "optimizer": {"name": "adam"},
    # Small batches make validation last long enough to be killed in.
    "validation": {"batch_size": 2},
    "watch": {"every_steps": 7},
    "checkpoints": {"every_steps": 15, "keep_best": 2},
}
"""A run with all that makes a resume hard: towers, dropout, augmentation, batch norm and Adam."""

_TIMED = "train/examples_per_second"


def patterns_archive(count=900):
    pixels, labels = noisy_patterns(count, classes=6)
    train = count * 2 // 3 - 3
    splits = ["train"] * train + ["val"] * (count - train)
    return class_folders(pixels, [f"{split}/c{n}" for split, n in zip(splits, labels, strict=True)])


def record_of(api, run):
    """Floats survive JSON exactly, so equal records have equal bits."""
    found = api.read(run)
    record = {"state": found["state"], "step": found["step"], "best": found["best"]["step"]}
    for name, summary in found["summary"].items():
        if not name.startswith("system/"):
            series = api.read(f"{run}/series", name=name)
            record[f"steps of {name}"] = series["steps"]
            if name != _TIMED:
                record[name] = (series["values"], summary)
    with h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").content)) as h5:
        record |= {f"h5 {name}": h5[name][()].tolist() for name in h5}
    record["epochs"] = list(api.items(f"{run}/epochs"))
    record["confusion"] = [
        api.read(f"{run}/confusion", epoch=epoch["epoch"]) for epoch in record["epochs"]
    ]
    record |= _insights(api, run)
    same = ("kind", "step", "value", "best", "sha256", "state_sha256")
    record["checkpoints"] = [[kept[f] for f in same] for kept in api.items(f"{run}/checkpoints")]
    record["models"] = [
        hashlib.sha256(api.get(f"{run}/checkpoints/{kept['id']}/model.keras").content).hexdigest()
        for kept in api.items(f"{run}/checkpoints")
        if kept["kind"] == "scored"
    ]
    return record


def _insights(api, run):
    found = {"findings": [f for f in api.items(f"{run}/findings") if f["kind"] != "input_bound"]}
    for finding in found["findings"]:
        del finding["fork"]  # It names a checkpoint by its id.
    for split in ("train", "validation"):
        sheet = api.get(f"{run}/examples.csv", params={"split": split, "epoch": "all"})
        found[f"{split} examples"] = sheet.raise_for_status().text
    return found


def lost_files(cluster, run):
    """The kept checkpoints' files, states included, that are not whole on the server's disk."""
    whole = set()
    for file in (cluster.folder / "server/blobs").glob("*/*"):
        with suppress(FileNotFoundError):  # swept meanwhile
            whole.add(hashlib.sha256(file.read_bytes()).hexdigest())
    kept = list(cluster.api.items(f"{run}/checkpoints"))
    return {one[field] for one in kept for field in ("sha256", "state_sha256")} - whole


def differences(record, expected):
    return sorted(name for name in record | expected if record.get(name) != expected.get(name))


def events_of(api, run):
    """All of an ended run's events, as (name, data)."""
    return [(event.name, event.data) for event in replay(api, f"{run}/events")]


def restarts(api, run):
    """For each attempt but the first: its start, and the newest checkpoint registered before it."""
    starts = [attempt["start_step"] for attempt in api.read(run)["attempts"][1:]]
    newest, checkpoints = 0, []
    for name, data in events_of(api, run):
        if name == "checkpoint":
            newest = data["step"]
        elif name == "rewind":
            checkpoints.append(newest)
    return list(zip(starts, checkpoints, strict=True))
