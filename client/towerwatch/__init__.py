"""What the server, the worker and the command line share: wire models, the spec and formats.

Only the names in `__all__` are public.
"""

from towerwatch.registration import register_model

__all__ = ["__version__", "register_model"]

__version__ = "0.1.0"
