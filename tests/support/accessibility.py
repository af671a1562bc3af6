"""Audit a page with axe-core."""

from functools import cache
from pathlib import Path

_AXE = Path(__file__).parents[2] / "web" / "node_modules" / "axe-core" / "axe.min.js"
_AUDIT = "axe.run({resultTypes: ['violations']}).then((result) => result.violations)"


@cache
def _source():
    return _AXE.read_text()


def assert_accessible(page):
    """Fails on a serious or critical finding. Wait for the page's content first."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_source()} }}")
    faults = [
        f"{found['id']}: {node['html'][:200]}\n{node['failureSummary']}"
        for found in page.evaluate(_AUDIT)
        if found["impact"] in ("serious", "critical")
        for node in found["nodes"]
    ]
    assert not faults, f"{page.url}\n" + "\n".join(faults)
