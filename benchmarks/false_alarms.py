"""Train healthy runs across tasks and models, and list every finding that any of them raised.

The exit status is 1 if one was a warning or an error, even if it cleared later.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from tests.support.cluster import Cluster
from tests.support.real_pictures import archive_of, digits, fashion
from tests.support.records import events_of
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_cli.spec_files import read_spec

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL_RESNET = {"name": "resnet_v2", "blocks": [1, 1], "width": 8}
PHOTOS = {"dataset": "flowers", "input": {"size": 48, "augment": "standard"}, "epochs": 12}


def example(name: str, **changes: Any) -> dict[str, Any]:
    return read_spec(str(EXAMPLES / f"{name}.yaml")) | changes


RUNS: dict[str, dict[str, Any]] = {
    "digits, defaults": {"dataset": "digits"},
    "digits, two towers, focal": {"dataset": "digits", "towers": 2, "loss": {"name": "focal"}},
    "fashion, defaults": {"dataset": "fashion", "epochs": 6},
    "fashion, own model": example("own-model", dataset="fashion", epochs=4),
    "fashion, SE-ResNet with SGD": {
        "dataset": "fashion",
        "model": {**SMALL_RESNET, "se_ratio": 4, "head": "cosine"},
        "optimizer": {"name": "sgd"},
        "epochs": 5,
    },
    "flowers, convnet": PHOTOS,
    "flowers, strong augmentation": {**PHOTOS, "input": {"size": 48, "augment": "strong"}},
    "flowers, ResNet with AdamW": {
        **PHOTOS,
        "model": SMALL_RESNET,
        "optimizer": {"name": "adamw", "weight_decay": 0.05},
        "loss": {"label_smoothing": 0.1},
    },
    "flowers, fine-tuned": example("flowers-fine-tune"),
    "other pictures, defaults": {"dataset": "other", "epochs": 5},
    "other pictures, SGD in batches of 8": {
        "dataset": "other",
        "model": {"width": 8},
        "optimizer": {"name": "sgd", "learning_rate": 0.01},
        "batch_size": 8,
        "epochs": 4,
    },
    "other pictures, ResNet": {"dataset": "other", "model": SMALL_RESNET, "epochs": 5},
    "hippocampus, fcn3d": example("hippocampus-fcn", epochs=4),
    "hippocampus, U-Net": example("hippocampus", epochs=3),
}


def add_datasets(cluster: Cluster, flowers: Path, hippocampus: Path, other: Path) -> None:
    cluster.add_dataset("digits", archive_of(digits()))
    cluster.add_dataset("fashion", archive_of(fashion()))
    cluster.cli("dataset", "add", "flowers", flowers)
    cluster.cli("dataset", "add", "other", other)
    subjects = ["--group-pattern", r"_(\d+)", "--group-size", "2"]
    cluster.cli("dataset", "add", "hippocampus", hippocampus, *subjects)


def alarms(cluster: Cluster, name: str, run: str) -> int:
    ended = cluster.until(run, lambda found: found["state"] in FINAL_STATES, "its end", 7200)
    assert ended["state"] == "succeeded", ended["state_reason"]
    score = "val/macro_dice" if "val/macro_dice" in ended["summary"] else "val/accuracy"
    print(f"{name}: {score} {ended['summary'][score]['last']:.3f} at step {ended['step']}")
    events = [data for kind, data in events_of(cluster.api, run) if kind == "finding"]
    raised = [event for event in events if not event["cleared"]]
    for event in raised:
        print(f"    {event['severity']} at step {event['step']}: {event['message']}", flush=True)
    return sum(event["severity"] != "info" for event in raised)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flowers", type=Path)
    parser.add_argument("hippocampus", type=Path)
    parser.add_argument("other", type=Path, help="Class folders that set no threshold.")
    parser.add_argument("--seed", type=int, default=11, help="The default set no threshold.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        cluster.start_worker("--models", EXAMPLES / "models")
        add_datasets(cluster, arguments.flowers, arguments.hippocampus, arguments.other)
        runs = {
            name: cluster.submit(spec | {"seed": arguments.seed}) for name, spec in RUNS.items()
        }
        count = sum(alarms(cluster, name, run) for name, run in runs.items())
    print(f"{count} warnings in {len(RUNS)} runs")
    sys.exit(count > 0)


if __name__ == "__main__":
    main()
