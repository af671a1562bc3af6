"""Log your own scripts to a Towerwatch server with `track`, and drive one with `Client`.

Only the names in `__all__`, and `towerwatch.keras.Callback`, are public. The rest is what the
server, the worker and the command line share: wire models, the spec and formats.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Client",
    "Run",
    "Series",
    "TowerwatchError",
    "TrackedRun",
    "__version__",
    "register_model",
    "track",
]

__version__ = "0.1.0"

_HOMES = {
    "Client": "client",
    "Run": "run",
    "Series": "run",
    "TowerwatchError": "connection",
    "TrackedRun": "tracking.run",
    "register_model": "registration",
    "track": "tracking.start",
}

if TYPE_CHECKING:
    from towerwatch import keras as keras
    from towerwatch.client import Client
    from towerwatch.connection import TowerwatchError
    from towerwatch.registration import register_model
    from towerwatch.run import Run, Series
    from towerwatch.tracking.run import TrackedRun
    from towerwatch.tracking.start import track
else:

    def __getattr__(name: str) -> object:
        """Each name is loaded when it is first used, so that the import costs nothing."""
        if name == "keras":
            return import_module("towerwatch.keras")
        if name not in _HOMES:
            raise AttributeError(f"module 'towerwatch' has no attribute {name!r}")
        return getattr(import_module(f"towerwatch.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
