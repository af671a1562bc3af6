"""The options of a server, for `up` and `server`."""

from typing import Annotated

from towerwatch_cli.groups import MadeBy
from towerwatch_cli.options import DEFAULT_HOME, Home, option
from towerwatch_server.settings import ServerSettings

Host = Annotated[str, option("--host", "The address to listen on: a loopback one.")]
Port = Annotated[int, option("--port", "0 takes any free one.", min=0, max=65535)]
Database = Annotated[
    str | None, option("--database", "A postgresql:// address. Default: SQLite.", metavar="URL")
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
        max=1e9,
    ),
]


def _settings(
    home: Home = DEFAULT_HOME,
    host: Host = ServerSettings.host,
    port: Port = ServerSettings.port,
    database: Database = None,
    root_path: RootPath = "",
    lease_seconds: Lease = ServerSettings.lease_seconds,
    max_attempts: MaxAttempts = ServerSettings.max_attempts,
    trash_days: TrashDays = ServerSettings.trash_days,
    mlflow_silence_seconds: MlflowSilence = ServerSettings.mlflow_silence_seconds,
) -> ServerSettings:
    return ServerSettings(
        home=home.expanduser(),
        host=host,
        port=port,
        database=database,
        root_path=root_path,
        lease_seconds=lease_seconds,
        max_attempts=max_attempts,
        trash_days=trash_days,
        mlflow_silence_seconds=mlflow_silence_seconds,
    )


Serving = Annotated[ServerSettings, MadeBy(_settings)]
