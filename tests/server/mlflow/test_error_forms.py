"""Whatever goes wrong with an artifact is told in MLflow's own form."""

from tests.support.server import checked


def test_a_range_past_the_end(files, start):
    path = f"/0/{start()}/artifacts/a.txt"
    checked(files.put(path, content=b"abc"))
    reply = files.get(path, headers={"Range": "bytes=3-"})
    assert checked(reply, 416)["error_code"] == "INVALID_PARAMETER_VALUE"
    assert reply.headers["Content-Range"] == "bytes */3"


def test_a_line_break_in_a_name_is_neither_dropped_nor_an_unknown_route(files, start):
    run = start()
    checked(files.put(f"/0/{run}/artifacts/a", content=b"abc"))
    for name in ("a%0A", "a%0Ab"):
        assert "line break" in checked(files.get(f"/0/{run}/artifacts/{name}"), 400)["message"]
