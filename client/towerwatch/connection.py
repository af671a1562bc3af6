"""How to reach a server over HTTP, and what its failures mean."""

import getpass
import ipaddress
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from towerwatch.wire.access import LOGIN_HEADER
from towerwatch.wire.base import Problem

DEFAULT_PORT = 8470
DEFAULT_SERVER = f"http://127.0.0.1:{DEFAULT_PORT}"
TOKEN_VARIABLE = "TOWERWATCH_TOKEN"


class TowerwatchError(Exception):
    """A failure, such as the server's refusal or absence, whose message says all there is."""


class UnreachableError(TowerwatchError):
    """Nothing answered, or not a Towerwatch server in working order. It may, later."""


class UnavailableError(UnreachableError):
    """The server answered that it cannot do this now, as when its database is away."""


class RefusedError(TowerwatchError):
    """The server understood, and said no."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.problem = problem

    def __reduce__(self) -> tuple[Any, ...]:
        """A process pool hangs on an error that cannot be unpickled."""
        return type(self), (self.problem,), vars(self)


def server_url(text: str) -> str:
    """Accept an address as people type or paste it: `host:8470`, or a dashboard page's."""
    text = text.strip().partition("#")[0]
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
    except httpx.InvalidURL as error:
        raise TowerwatchError(f"{text!r} is not a server's address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise TowerwatchError(f"{text!r} is not a server's address, such as {DEFAULT_SERVER}.")
    return str(url).rstrip("/").removesuffix("/api/v1")


def chosen_server(given: str | None) -> str:
    return server_url(given or os.environ.get("TOWERWATCH_SERVER") or DEFAULT_SERVER)


def chosen_token(given: str | None) -> str | None:
    token = (given or os.environ.get(TOKEN_VARIABLE, "")).strip()
    if not re.fullmatch("[!-~]*", token):  # It is left out of the message, which may be logged.
        raise TowerwatchError("The token holds a space or a character that no token has.")
    return token or None


def login_name() -> str | None:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def client_options(server: str, prefix: str, token: str | None) -> dict[str, Any]:
    """Arguments for an httpx client."""
    login = {LOGIN_HEADER: quote(login_name() or "", errors="replace")}
    return {
        "headers": login | ({"Authorization": f"Bearer {token}"} if token else {}),
        "base_url": server + prefix,
        "timeout": httpx.Timeout(60, connect=5),
        # A proxy named in the environment cannot reach this machine's loopback.
        "trust_env": not is_loopback(httpx.URL(server).host),
        "verify": _authorities(server),
    }


def _authorities(server: str) -> ssl.SSLContext:
    """Made here, since without `trust_env` httpx would not read `SSL_CERT_FILE` either."""
    if not server.startswith("https:"):  # None is needed, and reading them all takes 30 ms.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        message = f"Cannot read the certificates in SSL_CERT_FILE: {error.strerror}."
        raise TowerwatchError(message) from error


@contextmanager
def reaching(server: str) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise UnreachableError(f"Cannot reach the server at {server} ({cause}).") from error


def failure_of(response: httpx.Response) -> TowerwatchError:
    """For a reply that is not a success, and whose body has been read."""
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        status = f"{response.status_code} {response.reason_phrase}"
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            detail = f"A proxy in front of the server answered {status}."
            return RefusedError(Problem(title=status, status=response.status_code, detail=detail))
        return UnreachableError(f"{response.url} answered {status}, and not as Towerwatch does.")
    return UnavailableError(problem.detail) if problem.status > 500 else RefusedError(problem)
