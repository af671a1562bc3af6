"""The OpenAPI document names the replies that FastAPI cannot see."""

from towerwatch.wire.events import EVENTS


def test_downloads_and_streams_list_each_status_and_type(sqlite_server):
    paths = sqlite_server.api.read("/openapi.json")["paths"]

    def replies(rest):
        return paths[f"/api/v1/runs/{{id}}/{rest}"]["get"]["responses"]

    for download in ("log", "files/{name}", "checkpoints/{checkpoint}/card.json"):
        assert replies(download).keys() == {"200", "206", "304", "4XX", "5XX"}
    assert "image/png" in replies("files/{name}")["200"]["content"]
    assert "204" in replies("events")
    kinds = replies("events")["200"]["content"]["text/event-stream"]["itemSchema"]["oneOf"]
    assert {kind["properties"]["event"]["const"] for kind in kinds} == EVENTS.keys()
