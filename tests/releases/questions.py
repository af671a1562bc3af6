"""Ask a server about all that it holds. A release's record keeps the questions with the answers."""

import re
from urllib.parse import quote, urlencode

from docs.generator.interface import PREFIX, operations
from tests.releases.answers import answer_to
from towerwatch.wire.runs import FINAL_STATES

NOT_STORED = {
    "/events": "It is `/runs/{id}/events` of several runs",
    "/heat-map": "It is drawn from the weight statistics, and may be drawn better",
    "/palette": "A constant",
    "/uploads/room": "Of the disk",
    "/workers": "A worker registers anew at each claim",
}
"""The ends of the GET routes that are not asked, and why."""

_CHANGEABLE = {"next", "size_bytes", "last_used_at", "state_reason", "verdict", "interval"}
"""Cursors, sizes on disk, and words and estimates that are made at each reading."""
_MOST_SPELT_OUT = 2000
"""Of a longer series, only digests are kept."""
_OF_A_RUN = (
    "log",
    "checkpoints",
    "epochs",
    "epochs.csv",
    "confusion",
    "weight-stats",
    "weight-stats.h5",
    "findings",
    "files",
    "warm-start",
    "predictions",
    "evaluations",
    "class-losses",
    "example-losses?index=0",
    "examples?split=train&limit=3",
    "examples?split=validation&sort=loss&limit=3",
    "examples.csv?split=validation&epoch=all",
    "examples.h5",
    "examples/0",
    "examples/2/image",
    "examples/2/image?layer=prediction",
)


def answers_of(api, root):
    """By question. `root` is a client with no prefix. What does not apply to a run is left out."""
    questions = [PREFIX + question for question in _ours(api)] + list(_mlflows(root))
    answers = {}
    for question in questions:
        reply = root.get(question)
        assert reply.status_code < 500, f"{question}: {reply.text}"
        if reply.is_success:
            dropped = _CHANGEABLE | ({"reason"} if question.endswith("/queue") else set())
            answers[question] = _without(answer_to(reply), dropped)
    return answers


def unanswered(answers):
    """The GET routes that ought to have an answer, and have none."""
    asked = [question.partition("?")[0].removeprefix(PREFIX) for question in answers]
    paths = [path for method, path, _ in operations() if method == "GET"]
    return [
        path
        for path in paths
        if not any(re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), one) for one in asked)
        and not path.endswith(tuple(NOT_STORED))
    ]


def _without(answer, dropped):
    if isinstance(answer, list):
        return [_without(item, dropped) for item in answer]
    if not isinstance(answer, dict):
        return answer
    if answer.get("state") in FINAL_STATES:  # Then the reason is a stored one.
        dropped = dropped - {"state_reason"}
    return {key: _without(value, dropped) for key, value in answer.items() if key not in dropped}


def _ours(api):
    yield from ("/datasets", "/queue", "/session", "/tokens?revoked=true")
    yield from ("/search/keys?entity=tags", "/search/values?key=tags.by")
    yield from ("/runs?fields=tags", "/runs?fields=tags&trash=true")
    search = {"filter": "params.batch_size = 2", "sort": "min.`train/loss`", "fields": "tags"}
    yield "/runs?" + urlencode(search)
    for name in api.column("/datasets", "name"):
        for rest in ("", "/problems", "/examples?limit=5", "/examples/1/image"):
            yield f"/datasets/{name}{rest}"
    runs = {run["name"]: run for run in [*api.items("/runs"), *api.items("/runs", trash=True)]}
    for run in runs.values():
        yield from _of_a_run(api, f"/runs/{run['id']}")
    yield f"/comparisons?a={runs['classifier']['id']}&b={runs['fork']['id']}"


def _of_a_run(api, path):
    run = api.read(path)
    yield path
    yield from (f"{path}/{rest}" for rest in _OF_A_RUN)
    if run["state"] in FINAL_STATES:
        yield f"{path}/events"
    for name, summary in run["summary"].items():
        route = "series.npy" if summary["count"] > _MOST_SPELT_OUT else "series"
        yield f"{path}/{route}?{urlencode({'name': name})}"
    if len(run["attempts"]) > 1:
        yield f"{path}/series?name=train/loss&attempt=1"
    for name in api.column(f"{path}/files", "name"):
        yield f"{path}/files/{quote(name, safe='')}"
    for name in api.get(f"{path}/weight-stats").json().get("param_names", [])[:1]:
        yield f"{path}/histograms?{urlencode({'name': name})}"
    yield from _of_its_models(api, path)


def _of_its_models(api, path):
    for checkpoint in api.column(f"{path}/checkpoints", "id"):
        yield f"{path}/checkpoints/{checkpoint}/model.keras"
    for rest in ("", "/card.json", "/variables"):
        yield f"{path}/checkpoints/best{rest}"
    for prediction in api.column(f"{path}/predictions", "id"):
        for rest in ("", "/items", "/items.csv", "/items/0/mask.nii.gz"):
            yield f"/predictions/{prediction}{rest}"
    for evaluation in api.column(f"{path}/evaluations", "id"):
        first = next(api.items(f"/evaluations/{evaluation}/examples"))["index"]
        for rest in ("", "/confusion", "/examples", f"/examples/{first}/image?layer=prediction"):
            yield f"/evaluations/{evaluation}{rest}"


def _mlflows(root):
    mlflow = "/api/2.0/mlflow"
    yield (question := f"{mlflow}/experiments/get-by-name?experiment_name=theirs")
    within = {"experiment_ids": [root.read(question)["experiment"]["experiment_id"]]}
    (run,) = (run["info"] for run in root.write(f"{mlflow}/runs/search", within)["runs"])
    (model,) = (
        one["info"] for one in root.write(f"{mlflow}/logged-models/search", within)["models"]
    )
    yield f"{mlflow}/runs/get?run_id={run['run_id']}"
    yield f"{mlflow}/metrics/get-history?run_id={run['run_id']}&metric_key=rmse"
    yield f"{mlflow}/artifacts/list?run_id={run['run_id']}"
    yield f"{mlflow}/logged-models/{model['model_id']}"
    for owner in (run, model):
        yield f"{mlflow}-artifacts/artifacts{owner['artifact_uri'].partition(':')[2]}/MLmodel"
