"""A real nginx on a loopback port, with the manual's own configuration."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.cluster import Service
from tests.support.ports import free_port
from tests.support.waiting import wait_for

MANUAL = Path(__file__).parents[2] / "docs/how-to"
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def running_nginx(folder, *upstreams):
    """Its address, as https://localhost:PORT, with a certificate that no one has signed."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if program is None:
        pytest.fail("This test needs nginx: `apt-get install nginx-light`.", False)
    port = free_port()
    folder.mkdir()
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    command += " -subj /CN=localhost -keyout towerwatch.key -out towerwatch.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    site = _configuration(upstreams).replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace("/etc/nginx/tls", str(folder))
    places = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in _TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; {places}\n{site} }}"
    )
    command = [program, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    nginx = Service(command, folder / "log", {})

    def listens():
        assert nginx.process.poll() is None, nginx.output
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listens, "nginx to listen")
        yield f"https://localhost:{port}"
    finally:
        nginx.end()


def _configuration(upstreams):
    site = _block_of("serve-a-team.md")
    if len(upstreams) == 1:
        return site.replace("http://127.0.0.1:8470", upstreams[0])
    addresses = (url.removeprefix("http://") for url in upstreams)
    group, count = re.subn(
        r"[\d.]+:8470", lambda _: next(addresses), _block_of("scale-the-server.md")
    )
    assert count == len(upstreams)
    return group + site.replace("http://127.0.0.1:8470", "http://towerwatch")


def _block_of(page):
    [block] = re.findall(r"```nginx\n(.*?)```", (MANUAL / page).read_text(), re.DOTALL)
    return block
