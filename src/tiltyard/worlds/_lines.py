"""Task files in JSON Lines, as several worlds take them."""

import re

from tiltyard.core._errors import InputError
from tiltyard.core._json import parse_json
from tiltyard.core._source import Source

_KEY = re.compile(r'"\s*(\w+)\s*"\s*:')
_GLANCE = 200_000  # characters


def is_named_as_lines(source: Source) -> bool:
    return ".jsonl" in source.path.name.lower()


def record_keys(source: Source) -> set[str]:
    """Return the outermost keys of the first line, in lower case, or else any near the start."""
    try:
        record = parse_json(source.text.lstrip().partition("\n")[0], source.path)
    except InputError:
        record = None
    keys = record if isinstance(record, dict) else _KEY.findall(source.text[:_GLANCE])
    return {key.strip().lower() for key in keys}
