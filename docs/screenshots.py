"""Make the manual's pictures: `python -m docs.screenshots`, which takes about three minutes.

It trains two runs on Fashion-MNIST (Xiao, Rasul and Vollgraf, MIT licence), from Debian's package
`dataset-fashion-mnist`, and photographs the dashboard in Chromium.
"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from tests.support.browser import browser_page
from tests.support.cluster import Cluster
from tests.support.real_pictures import archive_of, named_fashion
from tests.web.reading import settle

IMAGES = Path(__file__).parent / "images"
SPEC = {"dataset": "fashion-mnist", "epochs": 6, "batch_size": 128, "model": {"width": 16}}
RATES = {"baseline": 0.005, "rate-too-high": 3.0}


def train(cluster: Cluster) -> dict[str, str]:
    """Each run's path, by its name."""
    cluster.add_dataset("fashion-mnist", archive_of(named_fashion()))
    runs = {}
    for name, rate in RATES.items():
        runs[name] = cluster.submit(SPEC | {"optimizer": {"learning_rate": rate}}, name=name)
        cluster.until(runs[name], lambda run: run["state"] == "succeeded", name, timeout=3600)
    return runs


def photograph(url: str, name: str, theme: str, height: int, click: str | None = None) -> None:
    window = {"width": 1360, "height": height}
    with browser_page(color_scheme=theme, viewport=window, device_scale_factor=1.5) as page:
        page.goto(url)
        if click:
            page.get_by_text(click).click()
        settle(page)
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.save(IMAGES / f"{name}.webp", quality=90, method=6)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as cluster:
        cluster.start_worker()
        runs = train(cluster)
        photograph(
            f"{cluster.url}/#{runs['rate-too-high']}/layers", "layers", "dark", 680, "only zeros"
        )
        photograph(f"{cluster.url}/#{runs['baseline']}/confusion", "confusion", "light", 900)


if __name__ == "__main__":
    main()
