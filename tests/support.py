import os

import pytest


def unavailable(reason):
    """Skip the test, except in CI, which must have everything."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)
