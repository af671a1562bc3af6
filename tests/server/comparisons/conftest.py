"""Makes the data sets and runs that are compared."""

import pytest

from tests.support.fake_rivals import Rivals


@pytest.fixture
def rivals(api, worker):
    return Rivals(api, worker)
