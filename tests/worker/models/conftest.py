"""The real data, where this machine has it."""

from tests.worker.weights.conftest import real_data

__all__ = ["real_data"]
