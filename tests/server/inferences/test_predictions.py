"""Asking for a prediction, and reading its items."""

import csv
import io

from tests.support.server import checked


def test_the_job_has_the_checkpoints_state_and_the_runs_views(api, run, predict, worker):
    prediction = predict(run, top=50)
    attempt = worker.claim()
    job = attempt.job
    assert [attempt.fetch(file) for file in job.inputs()] == [b"state of trial at 8", b"pictures"]
    assert (job.tta, job.top, job.model.max_side) == ("flips", 3, 512)

    found = api.read(prediction[:20])
    assert (found["state"], found["epoch"], found["submitter"]) == ("running", 2, "ann")
    assert found["checkpoint"] == api.read(run)["best"]["checkpoint"]
    assert api.read(predict(run, tta="none"))["tta"] == "none"


def test_pages_and_ranges_cross_the_segments(api, run, predict, worker):
    prediction = predict(run, top=2, embedding=True)
    attempt = worker.claim().predict("a.png", "b.txt", "c.png").predict("d.png").predict("e.png")
    assert "is running" in api.read(f"{prediction}/items.csv", 409)["detail"]
    attempt.end()

    found = api.read(prediction)
    assert (found["item_count"], found["error_count"], found["progress"]) == (5, 1, 1)
    assert "no masks" in api.read(f"{prediction}/items/0/mask.nii.gz", 404)["detail"]
    items = list(api.items(f"{prediction}/items", limit=2))
    assert [(item["index"], item["source"][0]) for item in items] == list(enumerate("abcde"))
    assert (items[1]["error"], items[1]["prediction"], items[1]["top"]) == ("It is text.", None, [])
    assert (items[3]["prediction"], items[3]["embedding"]) == ("class1", [1, 1])
    assert items[3]["top"][1] == {"label": "class0", "probability": 0.25}

    whole = api.get(f"{prediction}/items.csv").content
    assert whole.decode().splitlines()[:3] == [
        "source,error,prediction,probability,prediction_2,probability_2,embedding_0,embedding_1",
        '"a.png",,"class1",0.5,"class0",0.25,1.0,1.0',
        '"b.txt","It is text.",,,,,,',
    ]
    assert whole.count(b"\n") == 6
    for start in range(0, len(whole), 37):
        part = api.get(f"{prediction}/items.csv", headers={"Range": f"bytes={start}-{start + 59}"})
        assert part.content == whole[start : start + 60]


def test_names_stay_text_and_nan_stays_nan(api, submit, predict, worker):
    worker.add_dataset(api, "odd", names=["a", "=1+1", "-1"])
    run = submit(spec={"dataset": "odd"})
    worker.claim().start().finish()
    prediction = predict(run)
    names = ["=SUM(A1)", "+1", "@x", "\t=1", " =1", "'quoted", 'a,"b";=1\n猫.png']
    worker.claim().predict(*names, probability=float("nan")).end()

    rows = list(csv.DictReader(io.StringIO(api.get(f"{prediction}/items.csv").text)))
    assert [row["source"] for row in rows] == [*("'" + name for name in names[:-1]), names[-1]]
    assert (rows[0]["prediction"], rows[0]["prediction_3"]) == ("'=1+1", "'-1")
    items = list(api.items(f"{prediction}/items"))
    assert [item["source"] for item in items] == names
    assert rows[0]["probability"] == items[0]["probability"] == "NaN"


def test_after_a_dead_worker_it_goes_on_and_no_item_is_doubled(server, api, run, predict, hire):
    prediction = predict(run)
    first = hire("first").claim().predict("a.png", "b.txt")
    server.let_pass(40)
    assert api.read(prediction)["state"] == "queued"

    second = hire("second").claim()
    assert (second.job.item_count, second.job.error_count) == (2, 1)
    assert first.request("POST", "/heartbeat", json={}).status_code == 409
    second.predict("c.png").end()
    assert api.column(f"{prediction}/items", "source") == ["a.png", "b.txt", "c.png"]
    assert api.get(f"{prediction}/items.csv").text.count("source") == 1
    assert [one["outcome"] for one in api.read(prediction)["attempts"]] == ["expired", "succeeded"]


def test_it_waits_for_neither_training_nor_imports(api, run, submit, predict, upload, worker):
    submit("long")
    api.write("/datasets", {"name": "more", "upload": upload})
    assert {worker.claim().job.kind, worker.claim().job.kind} == {"train", "import"}
    first, second = predict(run), predict(run)
    assert worker.claim().job.kind == "predict"
    assert worker.claim() is None

    assert api.read(second)["state_reason"] == "needs a prediction slot; worker is busy"
    (waiting,) = api.items("/queue")
    assert (waiting["kind"], waiting["id"], waiting["run"]) == ("predict", second[13:], run[6:])
    assert api.column("/workers", "jobs")[0][-1]["id"] == first[13:]
    submit("next")
    assert api.column("/runs", "state_reason")[-1] is None


def test_what_cannot_work_is_refused_at_once(api, submit, track, upload, worker):
    run, attempt = submit(), worker.claim()
    attempt.embedding_layer = None
    attempt.start().finish()
    path = f"{run}/checkpoints/best/predictions"
    assert "no upload" in api.refused(path, {"upload": "gone"})["upload"]
    assert "head.embedding" in api.refused(path, {"upload": upload, "embedding": True})["embedding"]
    assert set(api.refused(path, {"upload": upload, "top": 0, "tta": "all"})) == {"top", "tta"}
    for other, status, cause in ((submit(), 404, "with a model"), (track(), 409, "tracked")):
        reply = api.post(f"{other}/checkpoints/latest/predictions", json={"upload": upload})
        assert cause in checked(reply, status)["detail"]
    assert list(api.items(f"{run}/predictions")) == []
