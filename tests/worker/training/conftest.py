"""A bench for each module, so that its tests can share the runs that take seconds to start."""

import pytest

from tests.support.children import Bench


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("bench"))
