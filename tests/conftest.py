import gzip
import json
from pathlib import Path

import pytest
from hypothesis import settings
from support import unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The reference data, which lies beside the checkout and is never copied into it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "arena").is_dir():
        unavailable("the reference data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def real_configs(shared):
    """Rows of real Animal-AI configs, by id."""
    with gzip.open(shared / "arena" / "configs.jsonl.gz", "rt", encoding="utf-8") as lines:
        return {row["id"]: row for row in map(json.loads, lines)}
