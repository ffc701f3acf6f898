import pytest

from tiltyard.contest._match import release_scripts


@pytest.fixture(autouse=True, scope="module")
def _no_child_outlives_its_tests():
    yield
    release_scripts()
