"""Each way of installing gives a working demo with its dashboard, from the last commit."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.cluster import Service, environment, is_running
from tests.support.server import Api
from tests.support.waiting import wait_for
from towerwatch_cli.parts import READY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def check_demo(command, folder, cwd, **variables):
    settings = {"TOWERWATCH_HOME": str(folder / "home"), "TOWERWATCH_PORT": "0", **variables}
    service = Service(command, folder / "demo.log", environment(**settings), cwd=cwd)
    try:
        wait_for(lambda: READY in service.output or service.process.poll(), "it", timeout=1500)
        url = service.says(READY)
        (script,) = re.findall(r'<script[^>]* src="([^"]+)"', httpx.get(url, trust_env=False).text)
        assert httpx.get(f"{url}/{script}", trust_env=False).status_code == 200
        with Api(url) as api:
            done = wait_for(lambda: list(api.items("/runs", state="succeeded")), "a run", 600)
        assert done[0]["best"]["metrics"]["val/accuracy"] > 0.95
        everything = service.process.children(recursive=True)
        os.killpg(service.process.pid, signal.SIGINT)
        service.process.wait()
        assert not any(map(is_running, everything))
    finally:
        service.end()


def test_make_demo_in_a_fresh_clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    check_demo(["make", "demo"], tmp_path, tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")


def test_a_git_url_and_then_a_wheel_without_node(tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    pip, demo = [venv / "bin/pip", "--quiet"], [venv / "bin/towerwatch", "up", "--demo"]
    run(*pip, "install", f"git+{ROOT.as_uri()}")
    (tmp_path / "git").mkdir()
    check_demo(demo, tmp_path / "git", tmp_path)

    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    run(sys.executable, "-m", "build", "--outdir", tmp_path, tmp_path / "clone")  # by an sdist
    shutil.rmtree(tmp_path / "clone")
    run(*pip, "uninstall", "--yes", "towerwatch")
    (wheel,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-index", wheel, env=environment(PATH=str(venv / "bin")))
    (tmp_path / "wheel").mkdir()
    check_demo(demo, tmp_path / "wheel", tmp_path, PATH=str(venv / "bin"))
    shutil.rmtree(venv)
