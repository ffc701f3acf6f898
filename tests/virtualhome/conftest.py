import pytest
from household_data import Reference


@pytest.fixture(scope="session")
def reference(shared):
    return Reference(shared / "household")
