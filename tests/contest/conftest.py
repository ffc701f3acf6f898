import pytest

from tiltyard.contest._matches.pool import release_scripts


@pytest.fixture(autouse=True, scope="module")
def _no_child_outlives_its_tests():
    yield
    release_scripts()
