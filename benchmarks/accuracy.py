"""Import pictures, submit a spec with curl, and time each epoch's validation accuracy.

It also measures how late the live points arrive.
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
    parser.add_argument("pictures", nargs="?", help="Default: Debian's dataset-fashion-mnist.")
    arguments = parser.parse_args()
    spec = read_spec(arguments.spec)

    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        pictures = Path(arguments.pictures or f"{folder}/pictures").resolve()
        if arguments.pictures is None:
            converter = EXAMPLES / "fashion_mnist_to_folders.py"
            subprocess.run([sys.executable, converter, pictures], check=True)
        cluster.start_worker()

        started = time.monotonic()
        dataset = json.loads(
            cluster.cli("dataset", "add", spec["dataset"], pictures, "--json").stdout
        )
        print(f"{time.monotonic() - started:.0f} s to upload and import {dataset['splits']}")

        started, delays = time.monotonic(), []
        for event in follow(Api(cluster.url), submit_with_curl(cluster.url, spec), 0, print):
            for series in event.series if isinstance(event, MetricsEvent) else ():
                if series.name == "train/loss":
                    delays += [time.time() - measured for measured in series.times]
                elif series.name == "val/accuracy":
                    waited = time.monotonic() - started
                    print(f"{waited:.0f} s after submitting: val/accuracy {series.values[0]:.2%}")
        median, worst = statistics.median(delays), max(delays)
        print(f"From a step to its event: median {median:.2f} s, at most {worst:.2f} s")


if __name__ == "__main__":
    main()
