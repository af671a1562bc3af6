"""Bundle the dashboard into the wheel, so that installing the wheel needs no Node."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_NO_NODE = (
    "Building Towerwatch from source bundles its dashboard, which needs Node 20.19 or later, "
    "but `npm` is not on PATH. Install Node, or install a built wheel, which needs none."
)


class DashboardHook(BuildHookInterface[Any]):
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # `make install` builds it in place
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError(_NO_NODE)

        # In a copy, because `npm ci` would replace the node_modules of someone's checkout.
        self._scratch = tempfile.TemporaryDirectory(prefix="towerwatch-dashboard-")
        sources, bundle = Path(self._scratch.name, "web"), Path(self._scratch.name, "static")
        shutil.copytree(
            Path(self.root, "web"), sources, ignore=shutil.ignore_patterns("node_modules")
        )
        for arguments in (
            ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
            ["run", "build", "--", "--outDir", str(bundle)],
        ):
            subprocess.run([npm, *arguments], cwd=sources, check=True)
        build_data["force_include"][str(bundle)] = "towerwatch_server/static"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:  # noqa: ARG002
        if self._scratch is not None:
            self._scratch.cleanup()
