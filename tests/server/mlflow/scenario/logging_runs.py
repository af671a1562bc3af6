"""Experiments, runs and metrics."""

import math

import mlflow
from mlflow.entities import Metric, Param, RunTag, ViewType
from observing import (
    T,
    aliases,
    client,
    experiment_view,
    history,
    moment,
    paged,
    point,
    run_view,
    see,
    start,
)


def experiments():
    see("the default experiment", experiment_view, "0")
    see("the default experiment by name", lambda: client.get_experiment_by_name("Default").name)
    see("no such experiment", client.get_experiment, "987")
    see("an experiment id that is no number", client.get_experiment, "seven")
    see("no experiment of that name", client.get_experiment_by_name, "nothing")
    first = client.create_experiment("vision/a", tags={"team": "eyes", "old": "1"})
    second = mlflow.set_experiment("Vision b 损失").experiment_id
    see("a name that is taken", client.create_experiment, "vision/a")
    see("the default's name", client.create_experiment, "Default")
    see("an empty name", client.create_experiment, "")
    client.set_experiment_tag(first, "team", "vision")
    client.delete_experiment_tag(first, "old")
    see("an experiment's tag deleted twice", client.delete_experiment_tag, first, "old")
    client.rename_experiment(first, "vision/first")
    see("an empty new name", client.rename_experiment, first, "")
    see("a changed experiment", experiment_view, first)

    inside = start(second, "inside")
    client.delete_experiment(second)
    see("a deleted experiment", experiment_view, second)
    see("a deleted experiment's run", run_view, inside)
    see("a run in a deleted experiment", client.create_run, second)
    see("a tag on a deleted experiment", client.set_experiment_tag, second, "a", "b")
    see("a deleted experiment's name", client.create_experiment, "Vision b 损失")
    see("an experiment deleted twice", client.delete_experiment, second)
    for options in (
        {},
        {"view_type": ViewType.DELETED_ONLY},
        {"view_type": ViewType.ALL, "max_results": 2},
        {"view_type": ViewType.ALL, "order_by": ["name"], "max_results": 1},
        {"view_type": ViewType.ALL, "order_by": ["experiment_id DESC"]},
        {"view_type": ViewType.ALL, "filter_string": "name ILIKE 'vision%'"},
        {"filter_string": "attribute.name = 'Default' and creation_time > 0"},
        {"filter_string": "tags.team LIKE 'v%'"},
        {"filter_string": "colour = 'red'"},
    ):
        see(f"experiments {options}", paged, client.search_experiments, lambda e: e.name, **options)
    client.restore_experiment(second)
    see("a restored experiment's run", run_view, inside)
    see("an experiment restored twice", client.restore_experiment, second)


def nested_and_resumed_runs():
    mlflow.set_experiment("runs")
    with mlflow.start_run(run_name="outer", description="A note", tags={"a": "1"}) as outer:
        mlflow.log_params({"rate": 0.1, "model.depth": 3, "empty": "", "model": None})
        mlflow.log_metrics({"loss": 2, "val/loss": 3}, step=1)
        with mlflow.start_run(run_name="inner", nested=True) as inner:
            mlflow.log_metric("loss", 1, synchronous=False).wait()
    outer, inner = outer.info.run_id, inner.info.run_id
    aliases.update({outer: "<outer>", inner: "<inner>"})
    see("a finished run", run_view, outer)
    see("a nested run", run_view, inner)
    see("its parent", lambda: mlflow.get_parent_run(inner).info.run_name)
    try:
        with mlflow.start_run(outer):
            see("a resumed run's status", lambda: client.get_run(outer).info.status)
            see("differs: a resumed run's end", lambda: moment(client.get_run(outer).info.end_time))
            see("the same param again", lambda: mlflow.log_param("rate", 0.1))
            see("a param changed", mlflow.log_param, "rate", 0.2)
            mlflow.log_metric("loss", 1, step=2)
            mlflow.set_tags({"a": "2", "b": "", "mlflow.runName": "renamed"})
            mlflow.delete_tag("mlflow.note.content")
            see("a tag that is not there", mlflow.delete_tag, "c")
            raise ZeroDivisionError
    except ZeroDivisionError:
        see("a run that failed once resumed", run_view, outer)
    client.set_terminated(outer, "KILLED", T + 5)
    client.update_run(outer, name="last name")
    client.delete_run(outer)
    client.delete_run(outer)
    see("a deleted run", run_view, outer)
    see("a deleted run's history", history, outer, "loss")
    see("differs: a file for a deleted run", client.log_text, outer, "", "late.txt")
    see("a write to a deleted run", client.log_metric, outer, "loss", 0)
    client.restore_run(outer)
    see("a restored run", lambda: client.get_run(outer).info.lifecycle_stage)
    see("no such run", client.get_run, "0" * 32)
    see("a write to no run", client.set_tag, "0" * 32, "a", "b")
    see("two names", client.create_run, "0", tags={"mlflow.runName": "a"}, run_name="b")


def metrics():
    run = start("0", "metrics")
    points = [(3, 30, 0.3), (1, 40, 0.1), (3, 20, 0.9), (3, 30, 0.2), (-2, 0, 5), (2**40, 1, -0.5)]
    batch = [Metric("m", value, T + time, step) for step, time, value in points]
    ties = [Metric("tie", 1, T + 9, 7), Metric("tie", 2, T + 8, 7), Metric("nan", math.nan, T, 0)]
    for _ in range(2):
        client.log_batch(run, [*batch, batch[0], *ties], [Param("p", "1")], [RunTag("t", "1")])
    client.log_batch(run, [batch[1], Metric("tie", 3, T + 1, 7), ties[2]])
    see("latest points", run_view, run)
    for key in ("m", "tie", "nan", "absent"):
        see(f"the history of {key}", history, run, key)
    store = client._tracking_client.store
    see("pages", paged, store.get_metric_history, point, run_id=run, metric_key="m", max_results=4)
    see("a batch that changes a param", client.log_batch, run, ties, [Param("p", "2")])
    client.log_batch(run, [Metric("long", step / 7, T + step, step) for step in range(2500)])
    see("a long history", lambda: history(run, "long")[::499])

    odd = start("0", "odd")
    client.log_metric(odd, "inf", math.inf, T)
    see("differs: infinity", history, odd, "inf")
    see("differs: more names", lambda: client.log_metric(odd, "val/AR@100", 1))
    client.log_param(odd, "long", "x" * 12_000)
    see("differs: long params", lambda: len(client.get_run(odd).data.params["long"]))
    see("differs: a step past 2^53", client.log_metric, odd, "far", 1, step=2**53)
    see("differs: a time in nanoseconds", client.log_metric, odd, "late", 1, T * 10**6)
    see("differs: NUL", client.set_tag, odd, "binary", "a\0b")
    client.set_tag(odd, "mlflow.note.content", "")
    see("differs: an empty note", lambda: client.get_run(odd).data.tags.get("mlflow.note.content"))
    see("differs: default", lambda: client.get_experiment_by_name("default") is not None)
    see("differs: longer names", lambda: client.set_tag(odd, "k" * 500, ""))
    see("differs: SCHEDULED", client.update_run, odd, "SCHEDULED")
    see("differs: no name", client.delete_tag, odd, "mlflow.runName")
