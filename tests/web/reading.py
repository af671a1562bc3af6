"""Read a page as a person does: by names, by rows, and by the ink on a chart."""

import io

import numpy as np
from PIL import Image

from tests.support.waiting import wait_for

BLUE, ORANGE, RED = (0, 114, 178), (224, 134, 0), (184, 50, 26)
_SETTLED = """() => {
  const inView = (one) => one.checkVisibility() && one.getBoundingClientRect().top < innerHeight;
  const ready =
    document.querySelector("main > *") &&
    !document.querySelector(".loading, [aria-busy=true]") &&
    [...document.images].filter(inView).every((picture) => picture.complete);
  // One reply may lead to the next request, so it has to hold for some frames.
  window.calmFrames = ready ? (window.calmFrames + 1) % 21 || 0 : 0;
  return window.calmFrames === 20;
}"""


def until(page, condition):
    """`condition` is a function in JavaScript. The page's policy stops Playwright's own wait."""
    page.evaluate(
        f"""async () => {{
          const deadline = performance.now() + 60_000;
          while (!({condition})()) {{
            if (performance.now() > deadline) throw new Error("It never held.");
            await new Promise(requestAnimationFrame);
          }}
        }}"""
    )


def settle(page):
    """Wait until nothing in view is on its way."""
    until(page, _SETTLED)


def chart(page, title):
    return page.get_by_role("figure", name=title, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def table(page, name):
    return page.get_by_role("table", name=name, exact=True)


def row(page, table_name, text):
    return table(page, table_name).get_by_role("row").filter(has_text=text)


def run_names(page):
    return table(page, "Runs").get_by_role("rowheader").get_by_role("link")


def state(page):
    return page.get_by_role("status", name="State")


def ink(figure, colour, tolerance=75):
    """Where the plot has this colour, as (across, up) shares of its area."""

    def look():
        picture = Image.open(io.BytesIO(figure.locator(".u-over").screenshot())).convert("RGB")
        rows, columns = np.nonzero(np.linalg.norm(np.array(picture) - colour, axis=2) < tolerance)
        return len(rows) and (columns / picture.width, 1 - rows / picture.height)

    return wait_for(look, f"ink of colour {colour}", timeout=30)


def lose_one_reply(page, pattern):
    """The server acts on the next such request, and the page never hears of it."""

    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=1)


def downloaded(page, anchor):
    with page.expect_download() as started:
        anchor.click()
    return started.value.suggested_filename, started.value.path().read_bytes()
