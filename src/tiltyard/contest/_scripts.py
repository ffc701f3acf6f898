"""Python agents as controllers: the same classes and functions that `tiltyard run` plays."""

import copy
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from tiltyard.agents._adapters import build_agent, declared_options, seed_generators
from tiltyard.agents._faults import AgentError, check_setup, describe, pass_on_interrupt
from tiltyard.agents._naming import AgentCode, load
from tiltyard.contest._controllers.individual import Script
from tiltyard.core._errors import InputError


class ScriptError(Exception):
    """A user's code raised something, SystemExit included."""


class ScriptDriver:
    def __init__(self, script: Script, observed: Any, actions: Any, seed: int) -> None:
        self._script = script
        seed %= 2**32
        actions.seed(seed)
        with _running(script):
            seed_generators(seed)
            self._agent = build_agent(_load(script), observed, actions)
            seed_generators(seed)  # a first import may have drawn from them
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
    name = f"{Path(script.place).name}:{script.attribute}"
    try:
        with redirect_stdout(sys.stderr):
            yield
    except AgentError as error:
        raise InputError(f"{name} {error}") from None
    except BaseException as error:
        pass_on_interrupt(error)
        if isinstance(error, ModuleNotFoundError) and error.name == script.place:
            fix = "Install it, or name a file as file.py:attribute."
            raise InputError(f"no module is named {script.place!r}. {fix}") from None
        check_setup(error, name, script.bundle)
        raise ScriptError(describe(error)) from error


def _load(script: Script) -> Any:
    """Return something that no other agent or match shares, so that order cannot matter."""
    bundle = script.bundle
    if script.place.endswith(".py"):
        code = AgentCode(file=Path(script.place), attribute=script.attribute, bundle=bundle)
    else:
        folder = bundle.folders[0] if bundle.folders else None
        code = AgentCode(
            module=script.place, folder=folder, attribute=script.attribute, bundle=bundle
        )
    try:
        found, _ = load(code)
    finally:
        sys.path[:] = dict.fromkeys(sys.path)  # each load adds a folder
    if code.file is None and not inspect.isroutine(found):  # a file is run afresh each time
        with suppress(TypeError):  # it holds a lock or an open file
            return copy.deepcopy(found)
    return found
