"""Turn the S3 client's errors into one, and keep a store that is down from taking every thread."""

import errno
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from obstore.exceptions import BaseError

from towerwatch_server.errors import StoreUnavailableError

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.5
"""Time for a store that is back to show it, so that those who wait go on."""

_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_REGION = "Check AWS_REGION and AWS_ENDPOINT_URL."
_ADVICE = {
    "NoSuchBucket": "Check the bucket's name, or create it.",
    "AuthorizationHeaderMalformed": _REGION,
    "PermanentRedirect": _REGION,
    "RequestTimeTooSkewed": "Check this machine's clock.",
    "ExpiredToken": "Renew AWS_SESSION_TOKEN.",
    "InvalidAccessKeyId": f"{_KEYS}.",
    "SignatureDoesNotMatch": f"{_KEYS}.",
    "401": f"{_KEYS}.",
    "403": f"{_KEYS}, and that they may list, read, write and delete there.",
}
_UNANSWERED = {
    "certificate": "its certificate is not trusted. Check AWS_CA_BUNDLE.",
    "redirect": f"it sent the request elsewhere. {_REGION}",
    "timedout": "it did not answer in time.",
    "dns error": "its name is not known. Check AWS_ENDPOINT_URL.",
}


class Outages:
    def __init__(self, place: str) -> None:
        self._place = place
        self._turn = threading.Lock()
        self._has_worked = False
        self.cause: str | None = None
        """Why the last request failed, if it did."""

    @contextmanager
    def beginning(self) -> Iterator[None]:
        """Around new work. After a failure one thread tries, and the others are turned away."""
        if cause := self.cause:
            if not self._turn.acquire(timeout=_TURN_SECONDS):
                raise StoreUnavailableError(cause)
            try:
                if self.cause:
                    with self._watched():
                        yield
                    return
            finally:
                self._turn.release()
        with self._watched():
            yield

    @contextmanager
    def continuing(self) -> Iterator[None]:
        """Around the rest of a transfer, which another's failure is no reason to drop."""
        try:
            yield
        except (BaseError, OSError) as error:
            raise self._failed(error) from None

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            if not _is_no_such_file(error):
                raise self._failed(error) from None
            self._worked()
            raise FileNotFoundError(errno.ENOENT, "A file is missing") from None
        self._worked()

    def _worked(self) -> None:
        if self.cause:
            log.warning("The store %s works again.", self._place)
        self.cause, self._has_worked = None, True

    def _failed(self, error: Exception) -> StoreUnavailableError:
        """It must not be chained to `error`, which quotes a reply that may quote the key's id."""
        cause = _cause_of(str(error))
        if self._has_worked and not self.cause:
            log.error("The store %s cannot be used: %s", self._place, cause)
        self.cause = cause
        return StoreUnavailableError(cause)


def _is_no_such_file(error: Exception) -> bool:
    """Not every 404: one may be of the bucket, or from a proxy that has lost the service."""
    status, code = _reply_in(str(error))
    bodiless = status == "404" and "performing HEAD" in str(error)
    return code == "NoSuchKey" or bodiless or status == "416"  # The last is too short for a range.


def _reply_in(text: str) -> tuple[str, str]:
    status = re.search(r"status code: (\d{3})", text)
    code = re.search(r"<Code>(\w+)</Code>", text)
    return status[1] if status else "", code[1] if code else ""


def _cause_of(text: str) -> str:
    status, code = _reply_in(text)
    if status:
        advice = _ADVICE.get(code) or _ADVICE.get(status) or ""
        if not code and not advice and status < "500":
            advice = "Check that AWS_ENDPOINT_URL is the address of an S3 service."
        return f"it answered {f'{status} {code}'.strip()}. {advice}".strip()
    unanswered = (cause for sign, cause in _UNANSWERED.items() if sign in text.lower())
    return next(unanswered, "it cannot be reached. Check AWS_ENDPOINT_URL, and that it is up.")
