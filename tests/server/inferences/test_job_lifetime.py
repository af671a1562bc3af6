"""Predictions and evaluations as jobs, and what becomes of the files that they use and make."""


def complete(attempt):
    (attempt.predict("a.png") if attempt.job.kind == "predict" else attempt.evaluate()).end()


def steps(api, run):
    return api.column(f"{run}/checkpoints", "step")


def test_its_checkpoint_is_kept_until_it_is_deleted(api, submit, either, worker):
    run = submit(spec={"epochs": 4, "checkpoints": {"keep_best": 1}})
    training = worker.claim().start().epoch(0.9)
    job = either(run, "latest")
    training.finish(0.3, 0.2, 0.1)
    assert steps(api, run) == [4, 12, 16]
    complete(worker.claim())
    assert steps(api, run) == [4, 12, 16]

    api.write(job, method="DELETE", expect=204)
    assert steps(api, run) == [12, 16]
    api.read(job, 404)


def test_results_outlive_a_checkpoint_that_is_deleted_afterwards(api, run, either, worker):
    job = either(run)
    refusal = api.write(f"{run}/checkpoints/best", method="DELETE", expect=409)
    assert job[13:21] in refusal["detail"]
    complete(worker.claim())
    api.write(f"{run}/checkpoints/best", method="DELETE")
    assert (api.read(job)["step"], steps(api, run)) == (8, [4, 12])


def test_cancel_fail_and_delete(api, run, either, worker):
    waiting = either(run)
    assert api.write(f"{waiting}/cancel")["state"] == "cancelled"
    assert worker.claim() is None

    running, attempt = either(run), worker.claim()
    assert api.write(f"{running}/cancel")["state"] == "running"
    assert attempt.heartbeat() == "cancel"
    attempt.end("interrupted")

    failed = either(run)
    worker.claim().end("failed", "No good.")
    assert "already failed" in api.write(f"{failed}/cancel", expect=409)["detail"]

    deleted, attempt = either(run), worker.claim()
    api.write(deleted, method="DELETE")
    assert attempt.request("POST", "/heartbeat", json={}).status_code == 409

    listed = api.items(run + waiting.rpartition("/")[0], limit=2)
    ends = [(one["state"], one["error"], bool(one["ended_at"])) for one in listed]
    assert ends == [("failed", "No good.", True), *[("cancelled", None, True)] * 2]


def test_a_request_sent_again_queues_one_job(api, run, upload):
    for kind, body in (("predictions", {"upload": upload}), ("evaluations", {})):
        path, key = f"{run}/checkpoints/best/{kind}", {"Idempotency-Key": "once"}
        first, again = (api.write(path, body, 202, headers=key)["id"] for _ in range(2))
        assert api.column(f"{run}/{kind}", "id") == [first] == [again]
        assert list(api.refused(path, body | {"tta": "none"}, headers=key)) == ["Idempotency-Key"]


def test_a_plug_ins_job_waits_for_a_worker_that_has_it(api, submit, either, worker, hire):
    run = submit(spec={"model": {"name": "plugin", "plugin": "mixer"}})
    lab = hire("lab", models=["mixer"])
    lab.claim().start().finish()
    lab.check_out()
    job = either(run)
    assert worker.claim() is None
    assert api.read(job)["state_reason"] == "needs the model mixer; lab has it, but is offline"
    assert lab.claim().job.model.spec.model.plugin == "mixer"


def test_the_trash_cancels_them_and_a_purge_reclaims_all(
    server, api, submit, predict, evaluate, worker
):
    before = server.stored_files()
    run = submit()
    worker.claim().start().finish()
    sizes = [api.read(run)["size_bytes"]]
    done = [predict(run), evaluate(run)]
    for _ in done:
        complete(worker.claim())
        sizes.append(api.read(run)["size_bytes"])
    assert sizes[0] < sizes[1] < sizes[2]
    running, attempt, waiting = predict(run), worker.claim(), evaluate(run)

    api.write(run, method="DELETE")
    assert (attempt.heartbeat(), api.read(waiting)["state"]) == ("cancel", "cancelled")
    assert "trash" in api.write(f"{run}/checkpoints/best/evaluations", {}, 409)["detail"]
    api.write(f"{run}?purge=true", method="DELETE")
    for job in (*done, running, waiting):
        api.read(job, 404)
    server.clean()
    assert server.stored_files() == before


def test_an_upload_is_held_until_its_prediction_ends(server, run, predict, worker):
    predict(run)
    server.skip(25 * 3600)
    server.clean()
    assert b"pictures" in server.stored_files()
    complete(worker.claim())
    server.clean()
    assert b"pictures" not in server.stored_files()
