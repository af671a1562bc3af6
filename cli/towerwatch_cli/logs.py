"""Write the server's and the worker's logs to standard error, as text or as lines of JSON."""

import json
import logging
import re
import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from types import TracebackType
from typing import Annotated, Literal

from towerwatch_cli.groups import MadeBy
from towerwatch_cli.options import option
from towerwatch_cli.output import plain
from towerwatch_cli.redaction import without_secrets
from towerwatch_server.monitoring.current import request_id

log = logging.getLogger(__name__)

Format = Literal["auto", "text", "json"]
Level = Literal["debug", "info", "warning", "error"]


@dataclass(frozen=True)
class LogSettings:
    log_format: Annotated[
        Format, option("--log-format", "auto is text on a terminal, and otherwise JSON lines.")
    ] = "auto"
    log_level: Annotated[Level, option("--log-level", "debug adds every request.")] = "info"


Logging = Annotated[LogSettings, MadeBy(LogSettings)]


class _Formatter(logging.Formatter):
    def entry(self, record: logging.LogRecord) -> dict[str, object]:
        """A call adds fields of its own with `extra={"fields": ...}`."""
        entry = {
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
            "request_id": request_id(),
            "traceback": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return {
            name: value if isinstance(value, int | float) else without_secrets(str(value))
            for name, value in entry.items()
            if value is not None
        }


class JsonFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        origin = {"time": time, "level": record.levelname.lower(), "logger": record.name}
        return json.dumps(origin | self.entry(record))


class TextFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = self.entry(record)
        message, traceback = entry.pop("message"), entry.pop("traceback", None)
        level = [f"{record.levelname}:"] * (record.levelno >= logging.WARNING)
        fields = [f"{name}={_quoted(str(value))}" for name, value in entry.items()]
        words = [self.formatTime(record, "%Y-%m-%d %H:%M:%S"), *level, str(message), *fields]
        text = " ".join(words) + (f"\n{traceback}" if traceback else "")
        # Indented, so that no one's text can pass for an entry of its own.
        return plain(text).replace("\n", "\n  ")


def _quoted(value: str) -> str:
    return value if re.fullmatch(r'[^\s"]+', value) else json.dumps(value, ensure_ascii=False)


def start_logging(settings: LogSettings) -> None:
    as_text = (
        sys.stderr.isatty() if settings.log_format == "auto" else settings.log_format == "text"
    )
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if as_text else JsonFormatter())
    # Libraries are held to warnings: below those, some log headers and statements.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING))
    for package in ("towerwatch_cli", "towerwatch_server", "towerwatch_worker"):
        logging.getLogger(package).setLevel(level)
    # Python would print these itself, secrets and all.
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda died: _log_uncaught(*died[:3])


def _log_uncaught(
    _: type[BaseException], error: BaseException | None, __: TracebackType | None
) -> None:
    log.critical("An error that nothing expected has stopped this work.", exc_info=error)
