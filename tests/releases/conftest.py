"""Each recorded release, as its folder, and a copy of what it stored."""

import pytest

from tests.releases import homes
from tests.releases.folders import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def stored(release, tmp_path):
    return homes.unpack(release, tmp_path / "stored")
