"""Which data sets a segmenter can be scored on, and which runs can begin from it."""

from tests.server.volumes.conftest import MOSTLY_ON_SQLITE
from tests.support.fake_segmenter import add_volumes, score_epoch
from tests.support.server import checked
from towerwatch.wire.volumes import Modality

pytestmark = MOSTLY_ON_SQLITE


def modalities(*names, normalization="zscore", **fields):
    return {"modalities": [Modality(name=n, normalization=normalization, **fields) for n in names]}


def test_volumes_must_be_prepared_as_the_models_were(api, submit, worker, cases, truths):
    ct = {"normalization": "ct", "window": [-12.5, 80]}
    add_volumes(api, worker, cases, 2, "two", modalities("t1", "flair", **ct))
    run = submit(dataset="two", epochs=1)
    score_epoch(worker.claim().start(), truths, [[0.5, 0.5]] * 3).end()
    path = f"{run}/checkpoints/best/evaluations"

    def warnings():
        evaluation = api.write(path, {"dataset": "other"}, 202)
        checked(api.delete(f"/evaluations/{evaluation['id']}"))
        return evaluation["warnings"]

    for volumes, advice in (
        (modalities("t1"), '`modalities: ["t1", "flair"]`'),
        (modalities("t2f", "pd", **ct), '`modalities: ["t1", "flair"]`'),
        (modalities("FLAIR", "T1"), '`modalities: ["t1", "flair"]` and `normalization: ct`'),
        (modalities("a", "b"), "`normalization: ct` and `ct_window: [-12.5, 80]`"),
        (modalities("a", "b", normalization="ct", window=[0, 80]), "`ct_window: [-12.5, 80]`"),
        (modalities("t1", "flair") | {"spacing": [1, 1, 1.1]}, "`spacing: [1, 1, 1]`"),
    ):
        add_volumes(api, worker, cases, 2, "other", volumes)
        assert advice in api.refused(path, {"dataset": "other"})["dataset"]

    add_volumes(
        api, worker, cases, 2, "other", modalities("0", "1", **ct) | {"spacing": [1, 1, 1.02]}
    )
    (warning,) = warnings()
    assert "in order" in warning

    add_volumes(api, worker, cases, 2, "other", modalities("t2f", "t2w", "t1n", **ct))
    assert warnings() == []

    records = modalities("t1", "flair", **ct) | {"has_geometry": False, "spacing": [2, 2, 2]}
    add_volumes(api, worker, cases, 2, "other", records)
    (warning,) = warnings()
    assert warning.startswith("The data set came from TFRecords")


def test_pictures_and_volumes_do_not_mix(api, run, worker):
    worker.add_dataset(api)
    classifier = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 1}})["id"]
    worker.claim().start().finish()
    for source, dataset in ((run, "shapes"), (classifier, "scans")):
        refusal = api.refused(f"{source}/checkpoints/best/evaluations", {"dataset": dataset})
        assert "was trained on" in refusal["dataset"]
        spec = {"dataset": dataset, "init": {"run": source.removeprefix("/runs/")}}
        assert "was trained on" in api.refused("/runs", {"spec": spec})["spec.init.run"]


def test_a_segmenter_can_be_forked_and_begun_from(api, run, worker, cases):
    parent = api.read(run)
    assert api.write("/runs?dry_run=true", {"spec": parent["spec"]})["spec"] == parent["spec"]
    add_volumes(api, worker, cases, 2, "two", modalities("t1", "t2"), channels=2)
    spec = {"dataset": "two", "init": {"run": parent["id"]}}
    begun = api.write("/runs?dry_run=true", {"spec": spec})["spec"]
    assert (begun["model"], begun["input"]["channels"]) == (parent["spec"]["model"], 2)
    plain = api.write("/runs?dry_run=true", {"spec": spec | {"loss": {"name": "dice"}}})["spec"]
    assert plain["model"] == begun["model"] | {"vae": False}

    changes = {"epochs": 3, "validation": {"regions": {"both": [1, 4]}}}
    fork = api.write(f"{run}/fork", {"checkpoint": "best", "spec": changes})
    assert fork["spec"]["validation"]["regions"] == {"both": ["bright", "dark"]}
    api.read(f"/runs/{fork['id']}/examples/2/image", 422, position=99, layer="prediction")


def test_a_run_is_not_begun_from_one_that_had_its_modalities_in_another_order(
    api, submit, worker, cases, truths
):
    add_volumes(api, worker, cases, 2, "two", modalities("t1", "flair"), channels=2)
    run = submit(dataset="two", epochs=1)
    score_epoch(worker.claim().start(), truths, [[0.5, 0.5]] * 3).end()
    add_volumes(api, worker, cases, 2, "other", modalities("t2f", "t1n"), channels=2)
    spec = {"dataset": "other", "init": {"run": run.removeprefix("/runs/")}}
    assert "`--modalities t1n,t2f`" in api.refused("/runs", {"spec": spec})["spec.init.run"]
