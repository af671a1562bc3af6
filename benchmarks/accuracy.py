"""Import a data set, submit a spec with curl, and time each epoch's accuracy or Dice.

It also measures how late the live points arrive. Other options go to `towerwatch dataset add`.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.support.cluster import Cluster
from towerwatch.api import Api
from towerwatch.event_stream import follow
from towerwatch.wire.events import MetricsEvent
from towerwatch_cli.spec_files import read_spec

EXAMPLES = Path(__file__).parents[1] / "examples"


def submit_with_curl(url: str, spec: dict[str, Any]) -> str:
    body = json.dumps({"spec": spec})
    command = ["curl", "-sS", "-H", "Content-Type: application/json", "-d", body]
    reply = subprocess.check_output([*command, "--noproxy", "*", f"{url}/api/v1/runs"])
    return str(json.loads(reply)["id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec")
    parser.add_argument("files", nargs="?", help="Default: Debian's dataset-fashion-mnist.")
    arguments, options = parser.parse_known_args()
    spec = read_spec(arguments.spec)

    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        files = Path(arguments.files or f"{folder}/pictures").resolve()
        if arguments.files is None:
            converter = EXAMPLES / "fashion_mnist_to_folders.py"
            subprocess.run([sys.executable, converter, files], check=True)
        cluster.start_worker()

        started = time.monotonic()
        dataset = json.loads(
            cluster.cli("dataset", "add", spec["dataset"], files, *options, "--json").stdout
        )
        print(f"{time.monotonic() - started:.0f} s to upload and import {dataset['splits']}")

        score = "val/macro_dice" if dataset["kind"] == "volumes" else "val/accuracy"
        started, delays = time.monotonic(), []
        for event in follow(Api(cluster.url), submit_with_curl(cluster.url, spec), 0, print):
            for series in event.series if isinstance(event, MetricsEvent) else ():
                if series.name == "train/loss":
                    delays += [time.time() - measured for measured in series.times]
                elif series.name == score:
                    waited = time.monotonic() - started
                    print(f"{waited:.0f} s after submitting: {score} {series.values[0]:.2%}")
        print(f"{time.monotonic() - started:.0f} s from submitting to the end")
        median, worst = statistics.median(delays), max(delays)
        print(f"From a step to its event: median {median:.2f} s, at most {worst:.2f} s")


if __name__ == "__main__":
    main()
