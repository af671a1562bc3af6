"""Whom a run is recorded for."""

from towerwatch.wire.access import LOGIN_HEADER


def test_all_that_a_token_submits_is_recorded_under_its_name(server, client, submit, worker):
    run = submit()
    worker.claim().start().epoch(0.5)
    token = server.token(name="ada")
    ada = client(token)
    ada.headers[LOGIN_HEADER] = "bob"
    upload = ada.post("/uploads", content=b"a picture").json()["id"]
    bodies = {
        "/runs": {"spec": {"dataset": "shapes"}},
        f"{run}/fork": None,
        f"{run}/checkpoints/best/predictions": {"upload": upload},
        f"{run}/checkpoints/best/evaluations": {"split": "validation"},
    }
    for path, body in bodies.items():
        assert ada.write(path, body)["submitter"] == "ada"
        refusal = ada.write(path, {**(body or {}), "submitter": "bob"}, 403)
        assert "submits as ada" in refusal["detail"]

    created = client(token, "/api/2.0/mlflow").write("/runs/create", {"user_id": "bob"})
    assert created["run"]["info"]["user_id"] == "ada"


def test_an_admin_may_submit_for_another(api):
    assert api.write("/runs", {"submitter": "bob"})["submitter"] == "bob"


def test_without_tokens_the_login_name_is_the_default(sqlite_server):
    def submitter(body, login):
        api = sqlite_server.api
        run = api.write("/runs", body, headers={LOGIN_HEADER: login})
        api.delete(f"/runs/{run['id']}", params={"purge": True})
        return run["submitter"]

    assert submitter({}, "zo%C3%AB") == "zoë"
    assert submitter({"submitter": "bob"}, "ada") == "bob"
    assert submitter({}, "") is None
