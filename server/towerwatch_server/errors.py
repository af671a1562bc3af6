"""The errors that services raise. `http.problems` turns them into replies."""

import difflib
from collections.abc import Iterable, Mapping
from typing import ClassVar, Self

from towerwatch.wire.base import FieldError


class StartupError(Exception):
    """The server cannot start. The message says why, for the operator."""


class BackupError(Exception):
    """A backup or a restore cannot be made. The message says why, for the operator."""


class RefusalError(Exception):
    """A request that cannot be met. The message says what is wrong and what to do."""

    status: ClassVar[int] = 400
    errors: list[FieldError] | None = None
    headers: Mapping[str, str] = {}


class UnauthorizedError(RefusalError):
    status = 401
    headers: Mapping[str, str] = {"WWW-Authenticate": "Bearer"}


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class OutOfRangeError(RefusalError):
    status = 416

    def __init__(self, size: int) -> None:
        super().__init__(f"The range lies outside the file's {size} bytes.")
        self.headers = {"Content-Range": f"bytes */{size}"}


class TooManyError(RefusalError):
    status = 429

    def __init__(self, message: str, *, retry_seconds: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(retry_seconds)}


class TryAgainError(RefusalError):
    """The same request may well succeed. Workers send it again, where a 4xx ends their job."""

    status = 503


class BusyError(TryAgainError):
    headers: Mapping[str, str] = {"Retry-After": "1"}


class StoreUnavailableError(TryAgainError):
    headers: Mapping[str, str] = {"Retry-After": "5"}

    def __init__(self, cause: str) -> None:
        super().__init__("The server's file storage cannot be used just now. Try again.")
        self.cause = cause
        """For the operator."""


class DiskFullError(RefusalError):
    status = 507

    def __init__(self, cause: str = "The server's disk is full, so this was not stored.") -> None:
        super().__init__(f"{cause} Free some space and send it again.")


class DamagedError(RefusalError):
    """Something that the server had stored has been lost or changed from outside."""

    status = 500


class InvalidError(RefusalError):
    status = 422

    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__("; ".join(f"{error.field}: {error.message}" for error in errors))
        self.errors = errors

    @classmethod
    def field(cls, field: str, message: str) -> Self:
        return cls([FieldError(field=field, message=message)])


def did_you_mean(wrong: str, names: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no name is near."""
    nearest = difflib.get_close_matches(wrong, list(names), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
