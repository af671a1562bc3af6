"""Fixtures for the importer's tests."""

import pytest

from tests.worker.importers.uploads import Import


@pytest.fixture
def imported(tmp_path):
    return lambda upload, **options: Import(tmp_path, upload, **options).run()
