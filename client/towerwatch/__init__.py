"""What the server, the worker and the command line share: wire models, the spec and formats."""

__version__ = "0.1.0"
