"""Note what the client sees, in a form that is the same on any server and at any time."""

import re
from pathlib import Path

import mlflow
from mlflow.exceptions import MlflowException
from requests import HTTPError

client = mlflow.MlflowClient()
seen, aliases = {}, {}
T = 1_700_000_000_000


def see(label, call, *args, **options):
    """Note what a call returns, or the code of its error."""
    assert label not in seen
    try:
        seen[label] = call(*args, **options)
    except MlflowException as error:
        seen[label] = error.error_code
    except HTTPError as error:  # from an artifact's transfer
        seen[label] = error.response.json()["error_code"]


def start(experiment, name, at=0, **tags):
    run = client.create_run(experiment, T + at, tags, name).info.run_id
    aliases[run] = f"<{name}>"
    return run


def moment(milliseconds):
    return "<now>" if milliseconds and milliseconds > T + 10**9 else milliseconds


def point(metric):
    return [metric.key, metric.step, moment(metric.timestamp), repr(metric.value)]


def history(run, key):
    return [point(metric) for metric in client.get_metric_history(run, key)]


def own(tags):
    """Without those that tell of this machine."""
    return {k: v for k, v in tags.items() if not re.match(r"mlflow\.(source|user)", k)}


def experiment_view(experiment):
    found = client.get_experiment(experiment)
    return [found.name, found.lifecycle_stage, found.artifact_location, found.tags]


def run_view(run):
    found = client.get_run(run)
    info, data = found.info, found.data
    return {
        "info": [info.run_name, info.experiment_id, info.status, info.lifecycle_stage],
        "place": [info.artifact_uri, info.user_id == data.tags.get("mlflow.user", "unknown")],
        "times": [moment(info.start_time), moment(info.end_time)],
        "metrics": sorted(map(point, data.to_proto().metrics)),
        "params": data.params,
        "tags": own(data.tags),
        "datasets": sorted(
            [used.dataset.name, used.dataset.source_type, *(tag.value for tag in used.tags)]
            for used in found.inputs.dataset_inputs
        ),
        "models_in": sorted({used.model_id for used in found.inputs.model_inputs}),
        "models_out": [[made.model_id, made.step] for made in found.outputs.model_outputs],
    }


def model_view(model, **options):
    found = client._tracking_client.store.get_logged_model(model, **options)
    return {
        "info": [found.name, found.model_type, str(found.status), found.source_run_id],
        "place": [found.experiment_id, found.artifact_location],
        "labels": [found.params, own(found.tags)],
        "metrics": sorted([*point(m), m.run_id, m.dataset_name or ""] for m in found.metrics),
    }


def paged(search, name, **options):
    """The names on each page."""
    pages, token = [], None
    while token or not pages:
        page = search(**options, page_token=token)
        pages.append([name(item) for item in page])
        token = page.token
    return pages


def contents(path):
    files = [path] if Path(path).is_file() else Path(path).rglob("*.*")
    return {Path(file).name: Path(file).read_text() for file in files}
