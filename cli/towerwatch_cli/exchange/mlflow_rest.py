"""Read from an MLflow server, with the credentials that MLflow's own client would use."""

import os
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import IO, Any

import httpx
import stamina

from towerwatch.connection import TowerwatchError, is_loopback
from towerwatch.wire.access import SECRET
from towerwatch_cli.exchange.source import SourceAwayError

_PREFIX = "/api/2.0/mlflow/"
_PASSING = (429, 502, 503, 504)


class NotThereError(TowerwatchError):
    """No such thing, or no such route in this version of MLflow."""


class Mlflow:
    def __init__(self, uri: str) -> None:
        url = _address(uri)
        self.url = str(url.copy_with(userinfo=b"")).rstrip("/")
        user = url.username or os.environ.get("MLFLOW_TRACKING_USERNAME")
        password = url.password or os.environ.get("MLFLOW_TRACKING_PASSWORD")
        headers = {}
        if token := _token_for(self.url):
            headers["Authorization"] = f"Bearer {token}"
        if workspace := os.environ.get("MLFLOW_WORKSPACE"):
            headers["X-MLFLOW-WORKSPACE"] = workspace
        self._http = httpx.Client(
            base_url=self.url,
            auth=(user, password) if user and password else None,  # It overrides the token.
            headers=headers,
            verify=_tls() if url.scheme == "https" else True,
            timeout=httpx.Timeout(300, connect=10),
            trust_env=not is_loopback(url.host),
        )

    def close(self) -> None:
        self._http.close()

    def call(self, name: str, **fields: Any) -> dict[str, Any]:
        """Searches are POSTs, and all else is a GET."""
        given = {field: value for field, value in fields.items() if value is not None}
        method, part = ("POST", "json") if name.endswith("/search") else ("GET", "params")
        for attempt in _retries():
            with attempt, self._reply(method, _PREFIX + name, **{part: given}) as response:
                response.read()
        if (document := _document(response)) is None:
            raise TowerwatchError(f"{self.url} does not answer as an MLflow server does.")
        return document

    def items(self, name: str, part: str, **fields: Any) -> Iterator[dict[str, Any]]:
        token = None
        while True:
            page = self.call(name, page_token=token, **fields)
            yield from page.get(part, [])
            token, previous = page.get("next_page_token"), token
            if not token:
                return
            if token == previous:
                raise TowerwatchError(f"{self.url} gives the same page of {name} again and again.")

    def download(self, path: str, query: dict[str, str], file: IO[bytes]) -> None:
        for attempt in _retries():
            with attempt, self._reply("GET", path, params=query) as response:
                file.truncate(file.seek(0))
                file.writelines(response.iter_bytes())

    @contextmanager
    def _reply(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._failure(response)
                yield response
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise SourceAwayError(f"Cannot reach MLflow at {self.url} ({cause}).") from error

    def _failure(self, response: httpx.Response) -> TowerwatchError:
        status = response.status_code
        said = str((_document(response) or {}).get("message") or response.reason_phrase)
        message = f"MLflow at {self.url} answered {status}: {said[:300].rstrip('.')}."
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            message += (
                " Set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and "
                "MLFLOW_TRACKING_PASSWORD. A Towerwatch token goes only to MLFLOW_TRACKING_URI."
            )
        if response.is_redirect:
            message += f" It points to {response.headers.get('Location')}."
        if status == HTTPStatus.NOT_FOUND:
            return NotThereError(message)
        return SourceAwayError(message) if status in _PASSING else TowerwatchError(message)


def _retries() -> Iterable[stamina.Attempt]:
    return stamina.retry_context(on=SourceAwayError, attempts=4, timeout=None, wait_jitter=0.2)


def _document(response: httpx.Response) -> dict[str, Any] | None:
    try:
        document = response.json()
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def _token_for(url: str) -> str:
    """Whoever logs to Towerwatch with MLflow's client has its token in the same variable."""
    token = os.environ.get("MLFLOW_TRACKING_TOKEN", "").strip()
    meant_for = os.environ.get("MLFLOW_TRACKING_URI", "").rstrip("/")
    return "" if SECRET.fullmatch(token) and url != meant_for else token


def _address(uri: str) -> httpx.URL:
    """A page's address, pasted from the browser, will do."""
    text = uri.strip().partition("#")[0]
    host, _, port = text.partition("/")[0].rpartition(":")
    try:
        url = httpx.URL(f"http://{text}" if host and port.isdigit() else text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise TowerwatchError(
            "Give the address of a running MLflow server, such as http://127.0.0.1:5000. For a "
            "folder or a database, start one with `mlflow server --backend-store-uri`."
        )
    return url


def _tls() -> ssl.SSLContext:
    insecure = os.environ.get("MLFLOW_TRACKING_INSECURE_TLS", "").lower() in ("true", "1")
    try:
        if authority := os.environ.get("MLFLOW_TRACKING_SERVER_CERT_PATH"):
            context = ssl.create_default_context(cafile=authority)
        else:
            context = httpx.create_ssl_context(verify=not insecure)
        if identity := os.environ.get("MLFLOW_TRACKING_CLIENT_CERT_PATH"):
            context.load_cert_chain(identity)
    except OSError as error:
        raise TowerwatchError(
            "The file in MLFLOW_TRACKING_SERVER_CERT_PATH or MLFLOW_TRACKING_CLIENT_CERT_PATH "
            f"cannot be used: {error.strerror}."
        ) from error
    return context
