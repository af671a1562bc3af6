"""Time the dashboard's charts in Chromium: a run with 2,000 metrics, and 100 runs compared.

Each load is a first visit, with nothing cached. Frames are timed while it scrolls and
while the pointer crosses a chart; at 60 a second, a frame has 17 ms.
"""

import argparse
import statistics
import tempfile
import time
from typing import Any

import numpy as np

from tests.support.browser import chromium, watched_page
from tests.support.cluster import Cluster
from tests.support.server import Api
from tests.web.reading import until

DRAWN = """() => {
  const seen = [...document.querySelectorAll("figure")].filter((figure) => {
    const { top, bottom } = figure.getBoundingClientRect();
    return top < innerHeight && bottom > 0;
  });
  return seen.length && seen.every((figure) => figure.querySelector(".overlay, .dots"));
}"""
TRAFFIC = """() => {
  const calls = performance.getEntriesByType("resource").filter((c) => c.name.includes("/api/"));
  return [calls.length, calls.reduce((sum, call) => sum + call.transferSize, 0)];
}"""
FRAMES = """async (scrolling) => {
  const [chart, times] = [document.querySelector(".overlay"), []];
  const box = chart.getBoundingClientRect();
  for (let frame = 0; frame < 180; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    const at = { clientX: box.x + (box.width * frame) / 180, clientY: box.y + 0.7 * box.height };
    if (scrolling) scrollBy(0, 20);
    else chart.dispatchEvent(new PointerEvent("pointermove", { ...at, bubbles: true }));
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def add_run(api: Api, seed: int, names: int, long_steps: int, short_steps: int) -> str:
    """Its first six metrics are the long ones."""
    random = np.random.default_rng(seed)
    rate = 10 ** random.uniform(-5, -1)
    params = {"rate": rate, "width": 16 << seed % 4, "optimizer": ["adam", "sgd", "lion"][seed % 3]}
    run = api.write("/runs", {"name": f"sweep-{seed}", "params": params})["id"]

    def series(name: str, count: int) -> dict[str, Any]:
        trend = np.exp(-np.linspace(0, 5, count) * random.uniform(0.5, 2))
        values = trend + 0.1 + (np.log10(rate) + 3) ** 2 / 20 + random.normal(0, 0.01, count)
        return {"name": name, "steps": list(range(1, count + 1)), "values": values.tolist()}

    long = [
        f"{split}/{name}" for name in ("loss", "aux_loss", "error") for split in ("train", "val")
    ]
    batch = [series(name, long_steps) for name in long]
    batch += [series(f"layer/{n}", short_steps) for n in range(names - len(long))]
    api.write(f"/runs/{run}/metrics", {"series": batch})
    api.write(f"/runs/{run}/finish")
    return str(run)


def measure(browser: Any, url: str, repeats: int) -> str:
    firsts, loads = [], []
    for repeat in range(repeats):
        with watched_page(browser) as page:
            started = time.perf_counter()
            page.goto(url, wait_until="commit")
            until(page, '() => document.querySelector(".overlay, .dots")')
            firsts.append((time.perf_counter() - started) * 1000)
            until(page, DRAWN)
            loads.append((time.perf_counter() - started) * 1000)
            if repeat < repeats - 1:
                continue
            requests, size = page.evaluate(TRAFFIC)
            charted = page.locator(".overlay").count()
            frames = [page.evaluate(FRAMES, scrolling) for scrolling in (False, True) if charted]
    paces = [f"{np.median(times):.0f}, {np.percentile(times, 95):.0f}" for times in frames]
    medians = (f"{statistics.median(times):.0f}" for times in (firsts, loads))
    figures = [*medians, str(requests), f"{size / 1000:.0f}"]
    return " | ".join([*figures, *(paces or ["", ""])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--names", type=int, default=2000, help="in the widest run")
    parser.add_argument("--names-each", type=int, default=100, help="in each of the others")
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Cluster(home) as server:
        runs = [add_run(server.api, 0, given.names, given.steps, 200)]
        for seed in range(1, given.runs):
            runs.append(add_run(server.api, seed, given.names_each, given.steps, 200))
        compared = f"compare?runs={','.join(runs)}"
        pages = {
            f"A run with {given.names:,} metrics": f"runs/{runs[0]}",
            f"{given.runs} runs compared": compared,
            "The same by time": f"{compared}&x=time",
            "Their params": f"{compared}&view=params",
        }
        print(
            "| Page | First chart, ms | All on the screen, ms | Requests | kB "
            "| Pointing, ms a frame | Scrolling, ms a frame |"
        )
        print("|---" * 7 + "|")
        with chromium() as browser:
            for name, address in pages.items():
                print(
                    f"| {name} | {measure(browser, f'{server.url}/#/{address}', given.repeats)} |"
                )
        print("Loads are medians. Frames are the median and the 95th percentile.")


if __name__ == "__main__":
    main()
