"""How the dashboard's files are served."""

import re

import httpx
import pytest

from towerwatch_server.http import dashboard


def test_a_file_is_compressed_only_for_those_who_ask(server):
    [script] = re.findall(r'src="\./(.*?\.js)"', httpx.get(server.url).text)
    plain = httpx.get(f"{server.url}/{script}", headers={"Accept-Encoding": "identity"})
    packed = httpx.get(f"{server.url}/{script}")

    assert plain.headers["content-type"].startswith("text/javascript")
    assert plain.content == packed.content == (dashboard.DASHBOARD / script).read_bytes()
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2
    assert plain.headers["etag"] != packed.headers["etag"]


def test_the_page_is_checked_each_time_so_that_an_upgrade_shows(server):
    first = httpx.get(server.url)
    assert first.headers["cache-control"] == "no-cache"
    again = httpx.get(server.url, headers={"If-None-Match": first.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("name", ["old.js", "%2e%2e", "..%2findex.html", "%00", "*"])
def test_only_the_builds_own_files_are_served(server, name):
    assert httpx.get(f"{server.url}/assets/{name}").status_code == 404


def test_a_checkout_without_a_build_says_what_to_run(server, monkeypatch, tmp_path):
    monkeypatch.setattr(dashboard, "DASHBOARD", tmp_path)
    assert "make install" in httpx.get(server.url).json()["detail"]
