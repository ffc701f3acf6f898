"""Python agents as controllers: the same classes and functions that `tiltyard run` plays."""

import copy
import inspect
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.controllers._individual import Script
from tiltyard.core._errors import InputError
from tiltyard.evaluation._adapters import build_agent, declared_options
from tiltyard.evaluation._agents import AgentCode, load
from tiltyard.evaluation._faults import AgentError, describe, pass_on_interrupt


class ScriptError(Exception):
    """A user's code raised something, SystemExit included."""


class ScriptDriver:
    def __init__(self, script: Script, observed: Any, actions: Any, seed: int) -> None:
        self._script = script
        seed %= 2**32
        actions.seed(seed)
        with _running(script):
            _seed_generators(seed)
            self._agent = build_agent(_load(script), observed, actions)
            _seed_generators(seed)  # a first import may have drawn from them
            self._agent.reset(seed)

    def act(self, observation: Any) -> Any:
        with _running(self._script):
            return self._agent.act(observation)


@lru_cache(maxsize=256)
def script_options(script: Script) -> Mapping[str, Any]:
    with _running(script):
        return declared_options(_load(script))


@contextmanager
def _running(script: Script) -> Iterator[None]:
    """Keep a script's prints out of our output, and tell a mistaken name from a crash."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except AgentError as error:
        raise InputError(f"{Path(script.place).name}:{script.attribute} {error}") from None
    except BaseException as error:
        pass_on_interrupt(error)
        if isinstance(error, ModuleNotFoundError) and error.name == script.place:
            fix = "Install it, or name a file as file.py:attribute."
            raise InputError(f"no module is named {script.place!r}. {fix}") from None
        raise ScriptError(describe(error)) from error


def _load(script: Script) -> Any:
    """Return something that no other agent or match shares, so that order cannot matter."""
    try:
        if script.source is not None:
            with _source_file(Path(script.place), script.source) as file:
                return load(AgentCode(file=file, attribute=script.attribute))[0]
        found, _ = load(AgentCode(module=script.place, attribute=script.attribute))
    finally:
        sys.path[:] = dict.fromkeys(sys.path)  # each load adds a folder
    if not inspect.isroutine(found):
        with suppress(TypeError):  # it holds a lock or an open file
            return copy.deepcopy(found)
    return found


@contextmanager
def _source_file(original: Path, source: bytes) -> Iterator[Path]:
    """Yield the script's file or, on a machine that lacks it or after an edit, a copy."""
    if original.is_file() and original.read_bytes() == source:
        yield original
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, original.name)
        file.write_bytes(source)
        sys.path.insert(0, str(original.parent))
        try:
            yield file
        finally:
            sys.path[:] = [entry for entry in sys.path if entry != folder]


def _seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
