import gc
import gzip
import json
import signal
import tomllib
from contextlib import closing
from importlib import import_module
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path

import pytest
from chat_server import ChatServer
from hypothesis import settings
from support import unavailable

from tiltyard.agents import _naming as naming
from tiltyard.core import _registry
from tiltyard.runtime import _process

EXAMPLE = Path(__file__).parents[1] / "examples" / "corridor"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Imports and Numba's compiler make millions of lasting objects, which each collection walks again.
GC_THRESHOLD = 50_000
gc.set_threshold(GC_THRESHOLD)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def children_that_collect_less():
    """Spare workers and agents the collections at their start and exit: a quarter of their time.

    Those of a command that a test starts as a program are left as users have them.
    """
    tuning = f"import atexit, gc; gc.set_threshold({GC_THRESHOLD}); atexit.register(gc.freeze)"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_process, "_START", tuning + _process._START)
        yield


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


@pytest.fixture
def corridor(monkeypatch):
    """Make the example's entry points known, as installing its package would."""
    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    known = {"worlds": _registry._world_entry_points(), "agents": naming._agent_entry_points()}
    for kind, points in known.items():
        for name, target in groups[f"tiltyard.{kind}"].items():
            monkeypatch.setitem(points, name, EntryPoint(name, target, f"tiltyard.{kind}"))
    monkeypatch.syspath_prepend(EXAMPLE)
    _registry.load_world.cache_clear()
    yield import_module("tiltyard_corridor")
    _registry.load_world.cache_clear()


@pytest.fixture
def chat_server(monkeypatch):
    """A scripted server that `llm:` agents find, and ask again with hardly a wait."""
    if not find_spec("openai"):
        unavailable("the extra llm is not installed")
    with closing(ChatServer()) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setattr("tiltyard.agents._llm.client.FIRST_WAIT_S", 0.001)
        yield server


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A background job ignores SIGINT, and so would the commands that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
