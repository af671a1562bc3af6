"""Artifacts and logged models."""

import json
import os
import tempfile
from unittest import mock

import mlflow
from mlflow.models import Model
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from observing import (
    T,
    aliases,
    client,
    contents,
    model_view,
    paged,
    run_view,
    see,
    start,
)


def artifacts(folder):
    def listed(path=None):
        return [
            [file.path, file.is_dir, file.file_size or 0]
            for file in client.list_artifacts(run, path)
        ]

    def fetched(path):
        where = {"run_id": run, "artifact_path": path, "dst_path": tempfile.mkdtemp(dir=folder)}
        return contents(mlflow.artifacts.download_artifacts(**where))

    run, tree = start("0", "files"), folder / "tree"
    for name, text in {
        "a.txt": "one",
        "empty.txt": "",
        "sub/b c.txt": "two",
        "sub/x/损.txt": "3",
    }.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    see("no artifacts", listed)
    client.log_artifacts(run, tree, "tree")
    client.log_text(run, "first", "tree.txt")
    in_parts = {
        "MLFLOW_ENABLE_PROXY_MULTIPART_UPLOAD": "true",
        "MLFLOW_MULTIPART_UPLOAD_MINIMUM_FILE_SIZE": "1",
    }
    with mock.patch.dict(os.environ, in_parts):
        client.log_text(run, "second", "tree.txt")
    client.log_dict(run, {"a": 1}, "tree0/config.json")
    for path in (None, "tree", "tree/sub", "tree/a.txt", "absent"):
        see(f"artifacts in {path}", listed, path)
    see("differs: an empty file's size", lambda: client.list_artifacts(run, "tree")[1].file_size)
    for path in ("tree", "tree.txt", "tree/empty.txt"):
        see(f"the download of {path}", fetched, path)
    see("a file by its URI", mlflow.artifacts.load_dict, f"runs:/{run}/tree0/config.json")
    store = get_artifact_repository(client.get_run(run).info.artifact_uri)
    for path in ("tree/sub", "tree.txt", "absent"):
        store.delete_artifacts(path)
    see("what deleting left", lambda: [listed(), listed("tree")])
    store.delete_artifacts()
    see("what deleting all left", listed)

    run = start(client.create_experiment("elsewhere", (folder / "own").as_uri()), "elsewhere")
    client.log_text(run, "mine", "a.txt")
    see("a location of one's own", lambda: [listed(), contents(folder / "own" / run / "artifacts")])


def logged_models(folder):
    experiment = client.create_experiment("models")
    run, made = start(experiment, "maker"), []
    for name, score in (("small", 0.5), ("large", 0.75), ("untried", None)):
        model = client.create_logged_model(experiment, name, run, {"t": name}, {"p": name}, "net")
        made.append(model.model_id)
        aliases[model.model_id] = f"<{name}>"
        for step in range(2 if score else 0):
            data = {"dataset_name": name, "dataset_digest": "d"}
            client.log_metric(run, "score", score * step, T, step, model_id=model.model_id, **data)
    small, _, untried = made
    client.log_model_params(small, {"q": "2"})
    see("differs: a model's param again", client.log_model_params, small, {"q": "2"})
    client.set_logged_model_tags(small, {"t": "changed", "u": "1"})
    client.delete_logged_model_tag(small, "u")
    see("a model's tag deleted twice", client.delete_logged_model_tag, small, "u")
    client.log_model_artifacts(small, folder / "tree")
    client.finalize_logged_model(small, "READY")
    client.log_outputs(run, [mlflow.entities.LoggedModelOutput(small, 4)])
    client._record_logged_model(
        run, Model("old", run, "2020-01-01", {"f": {"config": 1, "v": 2}}, model_uuid="u")
    )
    see("a model", model_view, small)
    see(
        "the run that made it",
        lambda: (
            run_view(run)
            | {"tags": json.loads(client.get_run(run).data.tags["mlflow.log-model.history"])}
        ),
    )
    for uri in (f"models:/{small}", f"runs:/{run}/small"):
        into = tempfile.mkdtemp(dir=folder)
        see(
            uri,
            lambda *where: contents(mlflow.artifacts.download_artifacts(*where)),
            uri,
            None,
            None,
            into,
        )
    for options in (
        {"max_results": 2},
        {"filter_string": "metrics.score > 0.6"},
        {"filter_string": "params.p IN ('small', 'large') AND tags.t != 'large'"},
        {"filter_string": f"status = 'PENDING' AND source_run_id = '{run}' AND name LIKE 'l%'"},
        {"filter_string": f"experiment_id = '{experiment}' AND artifact_location LIKE '%{small}%'"},
        {"order_by": [{"field_name": "metrics.score", "ascending": False}], "max_results": 1},
        {"order_by": [{"field_name": "metrics.score", "dataset_name": "large"}]},
        {"order_by": [{"field_name": "creation_time"}]},
        {"order_by": [{"field_name": "colour"}]},
        {"datasets": [{"dataset_name": "small", "dataset_digest": "d"}]},
    ):
        search = client.search_logged_models
        see(
            f"models {options}",
            paged,
            search,
            lambda m: m.name,
            experiment_ids=[experiment],
            **options,
        )
    see("differs: no such source run", lambda: client.create_logged_model("0", "m", "0" * 32).name)
    client.delete_logged_model(untried)
    see("a deleted model", model_view, untried)
    see("a deleted model, asked for", model_view, untried, allow_deleted=True)
    see("the models left", lambda: len(client.search_logged_models([experiment])))
    see("differs: the registry", lambda: list(client.search_registered_models()))
