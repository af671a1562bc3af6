"""A throwaway S3 server, moto's, on a loopback port. It needs no pytest, and checks no signature.

With the `bucket` fixture:

    running_server(home, **bucket.settings)
    subprocess.Popen([..., "--blobs", bucket.url], env=os.environ | bucket.environment)
"""

import logging
import os
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from xml.etree import ElementTree

import httpx

KEY_ID, SECRET = "AKIATOWERWATCHTESTS0", "the-secret-of-the-tests"


@contextmanager
def running_s3():
    """In a process of its own, so that its memory and its threads are not the server's."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", __file__], **pipes) as process:
        endpoint = f"http://127.0.0.1:{int(process.stdout.readline())}"
        # moto lets only a request that claims to be signed read an object.
        headers = {"Authorization": f"AWS4-HMAC-SHA256 Credential={KEY_ID}/0/us-east-1/s3/0"}
        with httpx.Client(base_url=endpoint, headers=headers, trust_env=False, timeout=60) as http:
            yield S3(endpoint, http)


@dataclass(frozen=True)
class S3:
    endpoint: str
    http: httpx.Client

    def create_bucket(self):
        name = f"bucket-{uuid.uuid4().hex}"
        self.http.put(f"/{name}").raise_for_status()
        return Bucket(self, name)


@dataclass(frozen=True)
class Bucket:
    s3: S3
    name: str
    prefix: str = "team/towerwatch"

    @property
    def url(self):
        return f"s3://{self.name}/{self.prefix}"

    @property
    def environment(self):
        """All that a `towerwatch` process needs to use it."""
        return {
            "TOWERWATCH_BLOBS": self.url,
            "AWS_ENDPOINT_URL_S3": self.s3.endpoint,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }

    @property
    def settings(self):
        """The same, for `ServerSettings`."""
        from towerwatch_server.blobs.places import S3Access

        return {"blobs": self.url, "s3": S3Access(self.s3.endpoint, KEY_ID, SECRET)}

    def files(self):
        """The contents of each, by its path under the prefix."""
        paths = self._listed({"list-type": "2"})
        return {path: self.request("GET", path).content for path in paths}

    def unfinished_uploads(self):
        return self._listed({"uploads": ""})

    def request(self, method, path, content=None):
        reply = self.s3.http.request(method, f"/{self.name}/{self.prefix}/{path}", content=content)
        return reply.raise_for_status()

    def requests(self):
        """The method and the path of each since the last call, oldest first."""
        return self.s3.http.get(f"/_/{self.name}/requests").text.splitlines()

    @contextmanager
    def failing(self, how):
        """It will `hang`, `refuse` the keys, be `busy`, `frozen` to writes, or `astray`: no S3."""
        self.s3.http.put(f"/_/{self.name}/{how}")
        try:
            yield
        finally:
            self.s3.http.put(f"/_/{self.name}/work")

    def _listed(self, query):
        reply = self.s3.http.get(f"/{self.name}", params=query).raise_for_status()
        keys = ElementTree.fromstring(reply.content).iterfind(".//{*}Key")
        return [key.text.removeprefix(f"{self.prefix}/") for key in keys]


def _with_faults(app):
    """Requests under /_/, which is no bucket's name, come from the tests."""
    moods, seen = {}, {}

    def serve(request, respond):
        method, path = request["REQUEST_METHOD"], request["PATH_INFO"]
        bucket, *rest = path[1:].split("/")
        if bucket == "_":
            if method == "PUT":
                moods[rest[0]] = rest[1]
            respond("200 OK", [])
            return ["\n".join(seen.pop(rest[0], []) if method == "GET" else []).encode()]
        seen.setdefault(bucket, []).append(f"{method} {path}")
        while (mood := moods.get(bucket)) == "hang":
            time.sleep(0.02)
        if mood == "astray":
            respond("404 Not Found", [])
            return [b"<html>This proxy has no such route.</html>"]
        if mood == "busy":
            respond("503 Service Unavailable", [])
            return [b"<Error><Code>SlowDown</Code></Error>"]
        if mood == "refuse" or (mood == "frozen" and method not in ("GET", "HEAD")):
            respond("403 Forbidden", [])
            code = "InvalidAccessKeyId" if mood == "refuse" else "AccessDenied"
            said = f"<Code>{code}</Code><AWSAccessKeyId>{KEY_ID}</AWSAccessKeyId>"  # as Amazon's
            return [f"<Error>{said}</Error>".encode()]
        return app(request, respond)

    return serve


def _serve_until_input_ends():
    # S3 alone: the whole of moto's server would need every other service's dependencies.
    from moto.moto_server.werkzeug_app import create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    server = make_server("127.0.0.1", 0, _with_faults(create_backend_app("s3")), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.port, flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    _serve_until_input_ends()
