"""What an operator can set on a server."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ServerSettings:
    home: Path
    host: str = "127.0.0.1"
    port: int = 8470
    database: str | None = None
    """A `postgresql://` or `sqlite:///` URL. Without one, a SQLite file in `home`."""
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
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.home / 'towerwatch.db'}"
