"""Filters, order, view types and pages of runs."""

import math

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, ViewType
from observing import (
    T,
    aliases,
    client,
    paged,
    run_view,
    see,
    start,
)


def searches():
    experiment = client.create_experiment("searches")
    rows = [("a", 0.5, "10"), ("b", math.nan, "9"), ("c", None, "it's"), ("D", 0.25, None)]
    for at, (name, loss, width) in enumerate([*rows, ("e", 0.5, "9"), ("gone", 0, "1")]):
        run = start(experiment, name, at, **({"my tag": name} if at % 2 else {}))
        losses = [] if loss is None else [Metric("val/loss", loss, T, 0)]
        client.log_batch(run, losses, [Param("net.width", width)] if width else [])
        if at < 2:
            client.set_terminated(run, ["FINISHED", "FAILED"][at], T + 100 - at)
            data = Dataset(f"set-{name}", "abc", "local", "{}")
            for _ in range(2):
                client.log_inputs(
                    run, [DatasetInput(data, [InputTag("mlflow.data.context", name)])]
                )
    client.delete_run(run)
    a = next(run for run, name in aliases.items() if name == "<a>")
    see("a run with a data set", run_view, a)
    filters = [
        *("metrics.`val/loss` < 0.5", "metric.`val/loss` != 0.5", 'metrics."val/loss" >= 5e-1'),
        *("params.net.width = '9'", "params.`net.width` != '9'", 'params.net.width = "it\'s"'),
        *("params.net.width IS NULL", "tags.`my tag` IS NOT NULL", "tags.`my tag` ILIKE 'd'"),
        *("tags.`my tag` LIKE 'd'", "tags.mlflow.runName = 'c'", "tags.'mlflow.runName' = 'c'"),
        *("run_name = 'c'", "attributes.`Run Name` != 'c'", "attributes.status = 'FAILED'"),
        *(f"attributes.run_id IN ('{a}', 'f')", f"run_id NOT IN ('{a}')", f"created = {T + 2}"),
        *(f"start_time > {T + 2} AND status = 'RUNNING'", f"attributes.end_time < {T + 100}"),
        *(f"artifact_uri = 'mlflow-artifacts:/{experiment}/{a}/artifacts'", "user_id = 'nobody'"),
        *("datasets.name = 'set-a'", "dataset.digest IN ('abc')", "datasets.context = 'b'"),
        *("metrics.x > 'a'", "colour = 'red'", "run_name = 'a' OR run_name = 'b'", "things.a = 1"),
    ]
    orders = [
        *(["metrics.`val/loss`"], ["metrics.`val/loss` DESC", "run_name ASC"], ["colour"]),
        *(["params.net.width desc"], ["tags.`my tag`"], ["attributes.start_time ASC"]),
        *(["end_time"], ["attribute.status", "run_name DESC"], ["run_name sideways"]),
        ["`metrics.val/loss` DESC"],
    ]
    for options in (
        *({"filter_string": text} for text in filters),
        *({"order_by": order, "max_results": 2} for order in orders),
        *({"run_view_type": view} for view in (ViewType.DELETED_ONLY, ViewType.ALL)),
        *({"max_results": count} for count in (5, 50_000, 50_001)),
    ):
        search, name = client.search_runs, lambda run: run.info.run_name
        see(f"runs {options}", paged, search, name, experiment_ids=[experiment], **options)
    see("a bad page token", client.search_runs, [experiment], page_token="!")
    table = mlflow.search_runs(
        experiment_names=["searches", "Default"], filter_string="status = 'FINISHED'"
    )
    see("a table", table[["run_id", "metrics.val/loss", "params.net.width"]].values.tolist)
    see(
        "differs: a param as a number",
        lambda: len(client.search_runs([experiment], "params.net.width > 9")),
    )
