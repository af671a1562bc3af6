"""What an operator can set on a server."""

from dataclasses import dataclass, field
from pathlib import Path

from towerwatch.connection import is_loopback
from towerwatch.wire.access import Role
from towerwatch.wire.limits import Limits
from towerwatch_server.blobs.places import S3Access


@dataclass(frozen=True)
class GivenToken:
    """One that is in no database, and lasts as long as the server, as for the worker of `up`."""

    name: str
    role: Role
    secret: str = field(repr=False)


@dataclass(frozen=True)
class ServerSettings:
    home: Path
    host: str = "127.0.0.1"
    port: int = 8470
    auth: bool = False
    allowed_hosts: tuple[str, ...] = ()
    """The names it is called by, beside its machine's."""
    trusted_proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    """The addresses and networks whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    given_tokens: tuple[GivenToken, ...] = ()
    limits: Limits = field(default_factory=Limits)
    database: str | None = field(default=None, repr=False)
    """A `postgresql://` or `sqlite:///` URL. Without one, a SQLite file in `home`."""
    blobs: str | None = None
    """An `s3://` or `file://` URL. Without one, a folder in `home`."""
    s3: S3Access | None = None
    root_path: str = ""
    lease_seconds: float = 30.0
    max_attempts: int = 5
    """A job fails when this many attempts in a row die without a new checkpoint."""
    silence_seconds: float = 45.0
    """A tracked run that is silent for this long is `lost`."""
    mlflow_silence_seconds: float = 3600.0
    """The same for a run of an MLflow client, which sends no heartbeat."""
    trash_days: float = 7.0
    upload_hours: float = 24.0
    grace_seconds: float = 600.0
    """How long a file that nothing refers to is kept, for the downloads still reading it."""

    @property
    def tokens_required(self) -> bool:
        """Whenever another machine can be expected to reach it, directly or by a proxy."""
        return self.auth or bool(self.allowed_hosts) or not is_loopback(self.host)

    @property
    def sqlite_file(self) -> Path:
        """The database, unless another is named."""
        return self.home / "towerwatch.db"

    @property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.sqlite_file}"
