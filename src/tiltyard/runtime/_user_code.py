"""Running the code that a user names as `file.py:attribute` or `module:attribute`."""

import importlib
import importlib.util
import sys
import traceback
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from tiltyard.core._errors import InputError, Problem, suggest


def load_named(name: str) -> Any:
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    file = Path(place).expanduser()
    if file.suffix == ".py" and not file.is_file():
        raise InputError(Problem("there is no such Python file. Check the path.", place))
    try:
        if file.suffix == ".py":
            module = import_file(file.resolve())
        else:
            sys.path.insert(0, str(Path.cwd()))
            module = importlib.import_module(place)
    except Exception as error:
        raise InputError(f"importing {place} {describe_fault(error)}") from error
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        known = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{place} has no {attribute!r}. {suggest(attribute, known)}") from None


def import_file(file: Path) -> ModuleType:
    sys.path.insert(0, str(file.parent))  # as for a script, so that it can import its neighbours
    name = file.stem if file.stem not in sys.modules else f"_user_{file.stem}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe_fault(error: Exception) -> str:
    """Finish a sentence about the code that raised this error."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_frozen = frame.filename.startswith("<frozen")
    place = "" if is_frozen else f" ({Path(frame.filename).name}:{frame.lineno})"
    return f"failed with {type(error).__name__}: {error}{place}."
