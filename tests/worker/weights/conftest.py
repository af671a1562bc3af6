"""The real files, where this machine has them."""

import os
from pathlib import Path

import pytest


@pytest.fixture
def real_data():
    if "TOWERWATCH_TEST_DATA" not in os.environ:
        pytest.skip("TOWERWATCH_TEST_DATA is not set")
    return Path(os.environ["TOWERWATCH_TEST_DATA"])


@pytest.fixture
def real_checkpoints(real_data):
    return real_data / "formats" / "checkpoints"
