"""Where `--blobs` points, and what it takes to get in. No message quotes what may hold a key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from towerwatch_server.errors import StartupError

_BUCKET = re.compile(r"s3://([\w.-]+)((?:/(?!\.\.?(?:/|$))[\w.=-]+)*)/?", re.ASCII)
_ENDPOINT = re.compile(
    r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:(?P<port>\d+))?(/[\w.-]+)*", re.ASCII
)
_WORD = re.compile(r"[!-~]*")


@dataclass(frozen=True)
class Bucket:
    name: str
    prefix: str

    def __str__(self) -> str:
        return f"s3://{self.name}/{self.prefix}".rstrip("/")


@dataclass(frozen=True)
class S3Access:
    endpoint: str
    key_id: str = field(repr=False)
    secret: str = field(repr=False)
    session_token: str = field(default="", repr=False)
    region: str = "us-east-1"
    ca_bundle: str = ""
    """A file of certificates to trust, beside the system's."""


def place_of(url: str) -> Bucket | Path:
    if bucket := _BUCKET.fullmatch(url):
        return Bucket(bucket[1], bucket[2].removeprefix("/"))
    if url.startswith("file:///"):
        return Path(unquote(url.removeprefix("file://")))
    raise StartupError(
        "--blobs takes s3://bucket, s3://bucket/prefix or file:///absolute/folder. A prefix is "
        "made of letters, digits and . _ - = /, and keys go in the environment."
    )


def access_from(environment: Mapping[str, str]) -> S3Access:
    """From the variables that AWS's own tools read."""

    def first(*names: str) -> str:
        for name in names:
            value = environment.get(name, "").strip()
            if not _WORD.fullmatch(value):
                raise StartupError(f"{name} may hold no spaces, and nothing but ASCII.")
            if value:
                return value
        return ""

    return S3Access(
        endpoint=first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL").rstrip("/"),
        key_id=first("AWS_ACCESS_KEY_ID"),
        secret=first("AWS_SECRET_ACCESS_KEY"),
        session_token=first("AWS_SESSION_TOKEN"),
        region=first("AWS_REGION", "AWS_DEFAULT_REGION") or S3Access.region,
        ca_bundle=environment.get("AWS_CA_BUNDLE", ""),
    )


def require_explicit(access: S3Access | None) -> S3Access:
    """Given no keys, the client would ask the machine's metadata service for some."""
    if access is None or not (access.key_id and access.secret):
        raise StartupError(
            "--blobs s3:// needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Keys are taken from "
            "nowhere else: not from ~/.aws, and not from the machine's role."
        )
    endpoint = _ENDPOINT.fullmatch(access.endpoint)
    if endpoint is None or int(endpoint["port"] or 0) > 65535:
        raise StartupError(
            "--blobs s3:// needs AWS_ENDPOINT_URL to be the storage's address, such as "
            "https://s3.eu-west-1.amazonaws.com or http://127.0.0.1:9000."
        )
    return access
