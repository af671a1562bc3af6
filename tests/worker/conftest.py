"""Limits for a job's code that is called in this process."""

import pytest

from towerwatch.wire.limits import Limits
from towerwatch_worker.limits import adopt


@pytest.fixture
def limit():
    yield lambda **values: adopt(Limits(**values))
    adopt(Limits())
