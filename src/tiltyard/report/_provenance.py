"""Stored facts as a page may show them, whichever version stored them."""

from collections.abc import Mapping
from typing import Any

from tiltyard.core._redaction import redact, redact_agent, redact_command


def redact_facts(facts: Any) -> Any:
    """Hide keys and absolute paths throughout JSON data."""
    if isinstance(facts, Mapping):
        return {
            redact(key): redact_command(value or ()) if key == "command" else redact_facts(value)
            for key, value in facts.items()
        }
    if isinstance(facts, list):
        return [redact_facts(value) for value in facts]
    return redact(redact_agent(facts)) if isinstance(facts, str) else facts
