"""Finding the configuration in a file of GIANT's or of EARS's."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import parse_json
from tiltyard.core._source import read_text

MAX_CONFIG_BYTES = 4 * 2**20

# Json.NET and Gson let comments and trailing commas pass. Strings are matched to skip them.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)


def folded(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()


@dataclass(frozen=True, slots=True)
class Places:
    """Where a configuration's keys stand in its file."""

    path: Path | None = None
    text: str = ""
    start: int = 0

    def at(self, key: str, message: str) -> Problem:
        found = re.compile(rf'"\s*{re.escape(key)}\s*"', re.IGNORECASE).search(
            self.text, self.start
        )
        line = self.text.count("\n", 0, found.start() if found else self.start) + 1
        return Problem(message, self.path, line if self.path else None)


def read_config_file(name: str) -> tuple[dict[str, Any], Places]:
    """Read `FILE`, or `FILE#N` for one of the several configurations in a file of EARS."""
    file, _, number = name.rpartition("#")
    is_numbered = number.isascii() and number.isdigit() and not Path(name).exists()
    path = Path(file if is_numbered else name)
    text = read_text(path, max_bytes=MAX_CONFIG_BYTES)
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    data = parse_json(text, path)
    if not isinstance(data, dict):
        raise InputError(Problem("a configuration is a JSON object, in { }.", path, 1))
    runs = _member(data, "Configurations")
    found = [_member(run, "UnityConfiguration") for run in runs] if isinstance(runs, list) else []
    choices = [choice for choice in found if isinstance(choice, dict)] or [data]
    index = int(number[:9]) if is_numbered else 0
    if index >= len(choices) or (not is_numbered and any(c != choices[0] for c in choices)):
        fix = f"Choose one, from {path.name}#0 to {path.name}#{len(choices) - 1}."
        raise InputError(
            Problem(f"the number of configurations here is {len(choices)}. {fix}", path)
        )
    starts = [found.start() for found in re.finditer('"UnityConfiguration"', text, re.IGNORECASE)]
    return choices[index], Places(path, text, starts[index] if index < len(starts) else 0)


def _member(data: Any, key: str) -> Any:
    pairs = data.items() if isinstance(data, dict) else ()
    return next((value for name, value in pairs if folded(name) == folded(key)), None)
