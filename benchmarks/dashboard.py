"""Open and scroll the run list in Chromium, with 10,000 made-up runs on a server of its own.

Every run has 40 params and 4 series of 100 points, and one in 200 has 2,000 more metrics. Making
them takes about four minutes.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Page, Request

from tests.support.browser import chromium, watched_page
from tests.support.cluster import Cluster
from tests.web import reading
from towerwatch.wire.metrics import MetricsBatch, Points
from towerwatch.wire.runs import Finish, NewRun
from towerwatch_server.backend import open_backend
from towerwatch_server.db.database import Tx
from towerwatch_server.runs import submission, tracked
from towerwatch_server.settings import ServerSettings

_RUNS_AT_ONCE = 500
_FIRST_ROW = "[data-row]"
_SCROLL = """async ([pixels, frames]) => {
  const table = document.querySelector(".runs"), times = [];
  let incomplete = 0;
  while (times.length <= frames) {
    times.push(await new Promise(requestAnimationFrame));
    const { top, bottom } = table.getBoundingClientRect();
    const middle = document.elementFromPoint(innerWidth / 2, (top + bottom) / 2);
    incomplete += !middle.closest("[data-row]");
    table.scrollTop += pixels;
  }
  return { times, incomplete };
}"""


def add_run(tx: Tx, number: int, *, wide: bool) -> None:
    random, steps = np.random.default_rng(number), np.arange(1, 101)
    new = NewRun(
        name=f"trial-{number}",
        project=f"project-{number % 8}",
        tags={"sweep": f"s{number // 100}"},
        params={
            "learning_rate": round(10 ** random.uniform(-4, -1), 5),
            "optimizer": ("adam", "sgd", "adamw")[number % 3],
            "seed": number,
            **{f"fixed.option_{n}": n for n in range(37)},
        },
    )
    loss = np.exp(-steps / random.uniform(10, 80)) + random.uniform(0, 0.1, len(steps))
    curves = {"train/loss": loss, "val/loss": loss + 0.1}
    curves |= {"train/accuracy": 1 - loss / 2, "val/accuracy": 0.95 - loss / 2}
    series = [Points(name=k, steps=steps.tolist(), values=v.tolist()) for k, v in curves.items()]
    if wide:
        series += [Points(name=f"probe/{n}", steps=[100], values=[n]) for n in range(2000)]
    run = submission.submit(tx, new)
    tracked.log_metrics(tx, run, MetricsBatch(series=series))
    tracked.finish(tx, run, Finish())


def seed(home: Path, count: int) -> None:
    with open_backend(ServerSettings(home)) as backend:
        for start in range(0, count, _RUNS_AT_ONCE):
            with backend.db.write() as tx:
                for number in range(start, min(count, start + _RUNS_AT_ONCE)):
                    add_run(tx, number, wide=(count - number) % 200 == 1)


class Meter:
    """Prints what each step takes. Other programs' load alters processor times least."""

    def __init__(self, page: Page, cluster: Cluster) -> None:
        self._page, self._server = page, cluster.server.process
        self._calls: list[Request] = []
        page.on("requestfinished", self._note)
        self._tools = page.context.new_cdp_session(page)
        self._tools.send("Performance.enable")
        headings = ("ms", "server CPU", "page CPU", "API calls", "their kB")
        print(f"{'':32}" + "".join(f"{heading:>12}" for heading in headings))

    def step(self, name: str, act: Callable[[], object], until: str | None = None) -> None:
        """`until` is the selector of an element that shows that the step is done."""
        self._calls.clear()
        before = self._clocks()
        act()
        if until:
            reading.until(self._page, f"() => document.querySelector({until!r})")
        after, calls = self._clocks(), list(self._calls)
        # A new document may be in a new process, whose clock starts again.
        spent = np.where(after < before, after, after - before)
        size = sum(request.sizes()["responseBodySize"] for request in calls)
        figures = (*spent * 1000, len(calls), size / 1000)
        print(f"{name:32}" + "".join(f"{figure:12.0f}" for figure in figures), flush=True)

    def _clocks(self) -> NDArray[np.float64]:
        """The wall's, the server's, and that of the page's main thread."""
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        page = next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")
        return np.array([time.perf_counter(), sum(self._server.cpu_times()[:2]), page])

    def _note(self, request: Request) -> None:
        if "/api/" in request.url:
            self._calls.append(request)


def scroll(page: Page, pixels: int, frames: int) -> str:
    found = page.evaluate(_SCROLL, [pixels, frames])
    median, slow, worst = np.percentile(np.diff(found["times"]), [50, 95, 100])
    return (
        f"{pixels} px a frame: median {median:.1f} ms, 95% within {slow:.1f}, worst {worst:.1f}; "
        f"no row in the middle of {found['incomplete']} of {frames} frames"
    )


def measure(page: Page, cluster: Cluster, count: int) -> None:
    meter, scrolls = Meter(page, cluster), []
    meter.step("first rows, server just started", lambda: page.goto(cluster.url), _FIRST_ROW)
    meter.step("first rows, on a reload", page.reload, _FIRST_ROW)
    meter.step("their curves", lambda: None, ".sparkline")
    meter.step("ten seconds at rest", lambda: page.wait_for_timeout(10_000))
    meter.step("300 frames of slow scrolling", lambda: scrolls.append(scroll(page, 20, 300)))
    meter.step("300 frames of fast scrolling", lambda: scrolls.append(scroll(page, 100, 300)))
    to_the_end = "document.querySelector('.runs').scrollTop = 1e9"
    meter.step("the last row", lambda: page.evaluate(to_the_end), f"[data-row='{count - 1}']")
    heading = page.get_by_role("button", name="last val/loss")
    meter.step("sorted by a metric", heading.click, "[aria-sort]")
    search = page.get_by_label("Search runs")
    last = f"trial-{count - 1}"
    meter.step("searched by name", lambda: search.fill(last), "[aria-rowcount='2']")
    columns = page.get_by_role("button", name="Columns")
    meter.step("the choice of columns", columns.click, ".key-finder li")
    print(*scrolls, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--folder", type=Path, help="Keep the runs here, and use them next time.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        if not (folder / "server").exists():
            seed(folder / "server", arguments.runs)
        with Cluster(folder) as cluster, chromium() as browser, watched_page(browser) as page:
            measure(page, cluster, cluster.api.read("/runs", limit=1, fields="id")["total"])


if __name__ == "__main__":
    main()
