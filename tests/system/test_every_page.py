"""Every page, on real runs of both tasks, in both themes, narrow and behind a prefix."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import browser_page
from tests.support.cluster import Cluster
from tests.support.real_pictures import archive_of, digits, flipped
from tests.support.scan_files import nifti, tarred
from tests.support.server import behind_prefix, listening
from tests.support.volumes import phantom
from tests.web.reading import settle
from towerwatch_server.backend import open_backend
from towerwatch_server.serve import HttpServer
from towerwatch_server.settings import ServerSettings

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("every page")]

LONG = "<b>" + "a-name-with-no-space-in-it-" * 4
SEGMENTER = {"name": "fcn3d", "filters": [8, 8, 8], "stride": 2}


def scans():
    return tarred(
        {
            f"{'train' if seed < 4 else 'val'}/case{seed}/{part}.nii.gz": nifti(values.squeeze())
            for seed in range(6)
            for part, values in zip(("t1", "seg"), phantom(seed, (16, 16, 16)), strict=True)
        }
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The dashboard's address, and those of the pages that are not a run's tabs."""
    folder = tmp_path_factory.mktemp("site")
    with Cluster(folder) as cluster:
        cluster.start_worker()
        cluster.add_dataset("digits", archive_of(flipped(digits(600), 0.1)[0]))
        cluster.add_dataset("scans", scans())
        specs = [
            {"dataset": "digits", "epochs": 4},
            {"dataset": "digits", "epochs": 4, "optimizer": {"learning_rate": 3}},
            {"dataset": "scans", "epochs": 2, "model": SEGMENTER, "input": {"size": 16}},
            {"dataset": "digits", "device": "gpu"},
        ]
        runs = [cluster.submit(spec, name=LONG, tags={LONG: LONG}) for spec in specs]
        cluster.reaches(runs[2], "succeeded")
        runs.append(f"/runs/{cluster.api.write('/runs', {'params': {LONG: LONG}})['id']}")
        cluster.api.log(runs[-1], LONG, [1, float("nan"), 3])
        ids = [run.removeprefix("/runs/") for run in runs]
        pages = ["/", "/?trash=1", "/new", "/queue", "/datasets", "/datasets/digits"]
        pages += ["/datasets/scans", f"/compare?runs={ids[0]},{ids[1]}"]
        pages += [f"/compare?runs={','.join(ids)}&view=params"]
        with open_backend(ServerSettings(folder / "server")) as backend:
            http = HttpServer(backend)
            http.config.app = behind_prefix(http.config.app)
            with listening(http) as url:
                yield f"{url}/prefix/", pages, runs


@pytest.mark.parametrize(("theme", "width"), [("light", 400), ("dark", 400), ("dark", 1360)])
def test_each_loads_fits_its_window_and_is_accessible(site, theme, width):
    url, pages, runs = site
    with browser_page(color_scheme=theme, viewport={"width": width, "height": 860}) as page:

        def visit(address):
            page.goto(f"{url}{address}")
            settle(page)
            expect(page.get_by_role("heading", name="Could not load")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
            assert_accessible(page)

        for address in pages:
            visit(f"#{address}")
        tabs = []
        for run in runs:
            visit(f"#{run}")
            links = page.locator("main nav.tabs a")
            tabs += links.evaluate_all("all => all.slice(1).map(a => a.getAttribute('href'))")
        assert {"cases", "confusion", "examples", "layers"} < {tab.split("/")[-1] for tab in tabs}
        for address in tabs:
            visit(address)
