"""Telling a study, which names suites and agents, from the tasks and templates around it."""

import difflib
import re

from tiltyard.core._errors import InputError
from tiltyard.core._registry import (
    STRUCTURED_SUFFIXES,
    detect_world,
    load_world,
    top_keys,
    world_names,
)
from tiltyard.core._source import Source
from tiltyard.tasks._templates.syntax import is_template

_MAIN_KEYS = ("suites", "agents")
_MAIN_KEY = re.compile(r"""(?:suites|agents)["']?\s*:""", re.IGNORECASE)


def is_study(source: Source) -> bool:
    """Go by the outermost keys, even misspelt ones, unless a world knows the file as its own."""
    keys = top_keys(source)
    if "suites" in keys:
        return True
    is_close = any(difflib.get_close_matches(key, keys, cutoff=0.7) for key in _MAIN_KEYS)
    return is_close and not is_template(source.yaml) and not _is_task(source)


def _is_task(source: Source) -> bool:
    if any(load_world(name).recognises(source) for name in world_names()):
        return True
    try:
        return bool(detect_world(source).read(source))  # the world that the file names
    except InputError:
        return False


def is_plainly_a_study(source: Source) -> bool:
    """As `is_study`, but without parsing the many files that have neither main key."""
    is_structured = source.path.suffix.lower() in STRUCTURED_SUFFIXES
    return is_structured and bool(_MAIN_KEY.search(source.text)) and is_study(source)
