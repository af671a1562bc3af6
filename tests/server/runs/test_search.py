"""Listing runs: filters, sorting, chosen fields and pages."""

import base64
import math

import pytest


@pytest.fixture
def names(api, track):
    """Five runs, made in the order a to e. Returns a function that lists them by name."""
    made = {
        "a": ([0.9, 0.2], {"params": {"lr": 0.1, "opt": {"name": "adam"}}, "tags": {"by": "Éva"}}),
        "b": ([0.1, 0.5], {"params": {"lr": 10, "opt": {"name": "sgd"}}, "notes": "100% Überfit"}),
        "c": ([0.3, math.nan], {"params": {"lr": 9, "path": "C:\\it's"}, "project": "side"}),
        "d": ([], {"params": {"lr": "auto"}, "group": "sweep"}),
        "e": ([math.inf], {}),
    }
    for name, (losses, fields) in made.items():
        run = track(name=name, **fields)
        api.log(run, "val/loss", losses)
    api.write(f"{run}/finish", {"state": "failed"})
    return lambda **params: "".join(api.column("/runs", "name", **params))


def test_filters(names):
    expected = {
        "metrics.`val/loss` < 0.3": "a",
        "metrics.`val/loss` > 1e300": "e",
        'min."val/loss" <= 0.2 AND max.`val/loss` != 0.9': "b",
        "metrics.`val/loss` is null": "dc",
        "params.`opt.name` = 'adam'": "a",
        "params.opt.name not in ('adam', 'rmsprop')": "b",
        "params.lr > 2": "cb",
        "params.lr = 'auto'": "d",
        "params.path like 'C:\\it''_'": "c",
        "tags.by ilike 'éV%'": "a",
        "tags.by like 'éV%'": "",
        "name in ('a', 'e') and attributes.state = 'failed'": "e",
        "project = 'side' and step >= 2": "c",
        "group is not null": "d",
        "name = 'x''; DROP TABLE runs; --'": "",
    }
    assert {text: names(filter=text) for text in expected} == expected


def test_the_longest_filter_is_answered_and_its_last_clauses_count(server, names):
    idle = [f"{key} > -{n}" for n in range(1, 100) for key in ("params.lr", "min.`val/loss`")]
    text = " and ".join([*idle, "params.lr > 2", "metrics.`val/loss` is not null"])
    assert names(filter=text) == "b"
    search = {"experiment_ids": ["0"], "filter": text}
    [found] = server.api.write(f"{server.url}/api/2.0/mlflow/runs/search", search)["runs"]
    assert found["info"]["run_name"] == "b"


def test_project_state_and_words(names):
    assert names() == "edcba"
    assert names(project="side") == "c"
    assert names(state="failed,lost") == "e"
    assert names(q="überFIT 100%") == "b"
    assert names(q="swee") == "d"
    assert names(q="_") == ""


def test_nan_and_missing_values_sort_last_in_both_directions_on_any_page_size(names):
    expected = {
        "metrics.`val/loss`": "abedc",
        "-metrics.`val/loss`": "ebadc",
        "min.`val/loss`": "baced",
        "params.lr": "acbde",
        "-params.lr": "bcade",
        "-project": "cedba",
        "created_at": "abcde",
    }
    for limit in (1, 100):
        assert {key: names(sort=key, limit=limit) for key in expected} == expected
    # With a filter, the pass that counts the runs sorts them too.
    assert {key: names(sort=key, limit=2, filter="step >= 0") for key in expected} == expected


def test_a_run_that_arrives_between_pages_shifts_nothing(api, track, names):
    page = api.read("/runs", limit=2)
    track(name="late")
    assert [run["name"] for run in api.read("/runs", cursor=page["next"])["items"]] == list("cba")


def test_fields_narrow_the_open_ended_parts(api, names):
    (run,) = api.items("/runs", filter="name = 'a'", fields="params.lr,tags")
    assert (run["summary"], run["params"], run["tags"]) == ({}, {"lr": 0.1}, {"by": "Éva"})


def test_best_is_the_value_at_the_best_checkpoint(api, submit, worker):
    submit("overfit"), submit("steady")
    worker.claim().start().finish(0.1, 0.5, 0.9)
    worker.claim().start().finish(0.4, 0.3, 0.2)
    assert api.column("/runs", "name", sort="best.`val/loss`") == ["overfit", "steady"]
    assert api.column("/runs", "name", sort="metrics.`val/loss`") == ["steady", "overfit"]


def test_a_search_that_cannot_be_read_says_why(api):
    wrong_order = base64.urlsafe_b64encode(b'["a", 1]').decode()
    for parameter, text, words in (
        ("filter", "metrics.loss <", "ends too soon"),
        ("filter", "metrics.“val/loss” < 1", "Use straight quotes"),
        ("filter", "a = 1 or b = 2", "from 'or b = 2'"),
        ("filter", "nmae = 'x'", "Did you mean 'name'?"),
        ("filter", "metrics.loss = 'low'", "with a number"),
        ("filter", "name like 3", "text in quotes"),
        ("filter", "metrcs.loss < 1", "should start with one of"),
        ("sort", "name,step", "one key"),
        ("fields", "sumary", "Did you mean 'summary'?"),
        ("cursor", wrong_order, "start again"),
        ("limit", "1001", "1000"),
    ):
        assert words in api.refused("/runs", method="GET", params={parameter: text})[parameter]


def test_an_offset_leads_into_the_list_and_every_page_counts_all_that_match(api, names):
    page = api.read("/runs", sort="name", filter="name != 'b'", offset=1, limit=2)
    assert ([run["name"] for run in page["items"]], page["total"]) == (["c", "d"], 4)
    rest = api.read("/runs", sort="name", filter="name != 'b'", cursor=page["next"])
    assert ([run["name"] for run in rest["items"]], rest["total"]) == (["e"], 4)
    assert api.read("/runs", sort="name", filter="name != 'b'", offset=9)["total"] == 4
    assert api.read("/runs", offset=9) == {"items": [], "next": None, "total": 5}
    api.read("/runs", expect=422, offset=-1)


def test_a_listed_run_has_its_attempt_only_while_a_worker_trains_it(api, submit, worker):
    run = submit()
    assert api.column("/runs", "current_attempt") == [None]
    attempt = worker.claim().start()
    assert api.column("/runs", "current_attempt") == api.read(run)["attempts"]
    attempt.end("failed", "Out of memory.")
    assert api.column("/runs", "current_attempt") == [None]


def test_keys_come_commonest_first_from_the_runs_that_match(api, names):
    def keys(entity, **params):
        found = api.items("/search/keys", entity=entity, limit=2, **params)
        return [(key["name"], key["run_count"]) for key in found]

    assert keys("params") == [("lr", 4), ("opt.name", 2), ("path", 1)]
    assert keys("params", project="side") == [("lr", 1), ("path", 1)]
    assert keys("metrics", name="LOSS val", filter="params.lr > 2") == [("val/loss", 2)]
    assert keys("tags") == [("by", 1)]
    assert keys("params", name="%") == keys("params", trash=True) == []


def test_values_come_commonest_first_from_the_runs_that_match(api, names):
    def values(key, **params):
        found = api.items("/search/values", key=key, limit=2, **params)
        return [(item["value"], item["run_count"]) for item in found]

    assert values("project") == [("default", 4), ("side", 1)]
    assert values("params.lr") == [("0.1", 1), ("10", 1), ("9", 1), ("auto", 1)]
    assert values("params.opt.name", filter="params.lr > 2") == [("sgd", 1)]
    assert values("tags.absent") == []
    for key in ("metrics.`val/loss`", "name,project", "", "projcet"):
        assert api.read("/search/values", expect=422, key=key)["errors"][0]["field"] == "key"


@pytest.mark.parametrize("name", ["\u0130zmir", "\u039f\u0394\u039f\u03a3"])
def test_letters_with_a_special_lower_case_match_themselves(api, name):
    run = api.write("/runs", {"name": name})["id"]
    for search in ({"q": name}, {"filter": f"run.name ILIKE '{name}'"}):
        assert [found["id"] for found in api.read("/runs", **search)["items"]] == [run]
    api.write(f"/runs/{run}", {"tags": {f"{name}a": ""}}, method="PATCH")
    assert api.column("/search/keys", "name", entity="tags", name=name) == [f"{name}a"]
