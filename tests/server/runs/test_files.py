"""Files that people add to a run."""

import hashlib

import pytest


@pytest.mark.parametrize("name", ["plots/100% é?.png", "empty"])
def test_a_file_is_stored_replaced_and_deleted(api, track, name):
    run = track()
    path = f"{run}/files/" + name.replace("%", "%25").replace("?", "%3F")
    for content in (b"first", b""):
        stored = api.put(path, content=content).json()
        assert (stored["name"], stored["sha256"]) == (name, hashlib.sha256(content).hexdigest())
        assert (api.get(path).content, api.read(f"{run}/files")["items"]) == (content, [stored])
    assert [api.delete(path).status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize("name", ["a/%2E%2E/b", "%2Fetc", "a//b", "a/", "..%5Cb"])
def test_a_name_that_could_leave_a_folder_is_refused(api, track, name):
    assert "relative path" in api.put(f"{track()}/files/{name}", content=b"x").json()["detail"]


def test_no_name_is_both_a_file_and_a_folder(api, track):
    run = track()
    codes = [api.put(f"{run}/files/{name}").status_code for name in ("a/b", "a", "a/b/c", "a/bc")]
    assert codes == [200, 409, 409, 200]
