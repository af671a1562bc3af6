"""Use MLflow's client on the empty server at MLFLOW_TRACKING_URI, and write down all that it sees.

    python scenario RESULT.json

Ids, and times that the clock gave, are written as names, so that two servers can be compared.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from autologging import keras_autolog
from keeping_files import artifacts, logged_models
from logging_runs import experiments, metrics, nested_and_resumed_runs
from observing import (
    aliases,
    seen,
)
from searching_runs import searches


def main(result):
    with tempfile.TemporaryDirectory() as folder:
        experiments()
        nested_and_resumed_runs()
        metrics()
        searches()
        artifacts(Path(folder))
        logged_models(Path(folder))
        keras_autolog()
    lines = [
        f"{json.dumps(label)}: {json.dumps(value, sort_keys=True)}" for label, value in seen.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    result.write_text(
        re.sub("(m-)?[0-9a-f]{32}", lambda found: aliases.get(found[0], found[0]), text)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
