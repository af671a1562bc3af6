"""The options of a server, for `up` and `server`."""

import ipaddress
import os
import re
from contextlib import suppress
from typing import Annotated

import httpx

from towerwatch.connection import TowerwatchError, server_url
from towerwatch.wire.limits import Limits
from towerwatch_cli.groups import MadeBy
from towerwatch_cli.options import DEFAULT_HOME, Home, option
from towerwatch_server.blobs.places import S3Access, access_from
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings

Host = Annotated[
    str, option("--host", "The address to listen on. Beyond loopback, tokens are required.")
]
Auth = Annotated[bool, option("--auth", "Require tokens on loopback too.")]
AllowedHosts = Annotated[
    list[str] | None,
    option(
        "--allowed-host",
        "A name that it is reached by, beside its machine's. May be repeated. Implies --auth.",
        metavar="NAME",
    ),
]
TrustedProxies = Annotated[
    list[str] | None,
    option(
        "--trusted-proxy",
        "An address or network whose X-Forwarded-For is believed. Default: loopback.",
        metavar="ADDRESS",
    ),
]
Port = Annotated[int, option("--port", "0 takes any free one.", min=0, max=65535)]
Database = Annotated[
    str | None, option("--database", "A postgresql:// address. Default: SQLite.", metavar="URL")
]
Blobs = Annotated[
    str | None,
    option(
        "--blobs",
        "Where files are kept: s3://bucket/prefix or file:///folder. Default: in the home.",
        metavar="URL",
    ),
]
RootPath = Annotated[str, option("--root-path", "The prefix that a proxy serves it under.")]
Lease = Annotated[
    float, option("--lease-seconds", "How long a worker may be silent and keep a job.", min=1)
]
MaxAttempts = Annotated[
    int, option("--max-attempts", "Fail a job after this many deaths with no progress.", min=1)
]
TrashDays = Annotated[float, option("--trash-days", "How long deleted runs are kept.", min=0)]
MlflowSilence = Annotated[
    float,
    option(
        "--mlflow-silence-seconds",
        "How long an MLflow client's run may log nothing before it is lost.",
        min=1,
    ),
]
LimitSettings = Annotated[
    list[str] | None,
    option("--limit", "Such as upload_bytes=10GiB. May be repeated.", metavar="NAME=VALUE"),
]


def _settings(
    home: Home = DEFAULT_HOME,
    host: Host = ServerSettings.host,
    port: Port = ServerSettings.port,
    auth: Auth = False,
    allowed_host: AllowedHosts = None,
    trusted_proxy: TrustedProxies = None,
    database: Database = None,
    blobs: Blobs = None,
    root_path: RootPath = "",
    lease_seconds: Lease = ServerSettings.lease_seconds,
    max_attempts: MaxAttempts = ServerSettings.max_attempts,
    trash_days: TrashDays = ServerSettings.trash_days,
    mlflow_silence_seconds: MlflowSilence = ServerSettings.mlflow_silence_seconds,
    limit: LimitSettings = None,
) -> ServerSettings:
    return ServerSettings(
        home=home.expanduser(),
        host=host,
        port=port,
        auth=auth,
        allowed_hosts=tuple(map(_host_name, _words(allowed_host))),
        trusted_proxies=tuple(map(_network, _words(trusted_proxy)))
        or ServerSettings.trusted_proxies,
        database=database,
        blobs=blobs,
        s3=_s3_access(blobs),
        root_path=_prefix(root_path),
        lease_seconds=lease_seconds,
        max_attempts=max_attempts,
        trash_days=trash_days,
        mlflow_silence_seconds=mlflow_silence_seconds,
        limits=_limits(limit or []),
    )


def _words(values: list[str] | None) -> list[str]:
    return " ".join(values or []).replace(",", " ").split()


def _limits(values: list[str]) -> Limits:
    # Not at every comma: 1,000 must be refused whole, and not be taken for 1.
    settings = (part for value in values for part in re.split(r"[,\s]+(?=[\w-]+=)", value) if part)
    try:
        return Limits.parse(settings)
    except ValueError as error:
        raise TowerwatchError(f"--limit: {error}") from None


def _host_name(text: str) -> str:
    """As a browser sends it. A whole address will do."""
    with suppress(TowerwatchError, UnicodeError):
        name = httpx.URL(server_url(text)).raw_host.decode()
        if re.fullmatch(r"[\w.-]+", name):
            return name
    raise TowerwatchError(
        f"--allowed-host takes one whole name, such as gpu.example.org, and got {text!r}."
    )


def _prefix(text: str) -> str:
    if not re.fullmatch(r"(/[\w.~-]+)*/?", text, re.ASCII):
        raise TowerwatchError(f"--root-path takes a path, such as /towerwatch, and got {text!r}.")
    return text


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError as error:
        raise TowerwatchError(
            f"--trusted-proxy takes an address or a network, such as 10.0.0.0/24, and got {text!r}."
        ) from error


def _s3_access(blobs: str | None) -> S3Access | None:
    try:
        return access_from(os.environ) if blobs and blobs.startswith("s3:") else None
    except StartupError as error:
        raise TowerwatchError(str(error)) from None


def _stores(
    home: Home = DEFAULT_HOME, database: Database = None, blobs: Blobs = None
) -> ServerSettings:
    return ServerSettings(home.expanduser(), database=database, blobs=blobs, s3=_s3_access(blobs))


def _database_alone(home: Home = DEFAULT_HOME, database: Database = None) -> ServerSettings:
    return ServerSettings(home.expanduser(), database=database)


Stores = Annotated[ServerSettings, MadeBy(_stores)]
"""For the commands that open a server's data themselves."""
DatabaseAlone = Annotated[ServerSettings, MadeBy(_database_alone)]
Serving = Annotated[ServerSettings, MadeBy(_settings)]
