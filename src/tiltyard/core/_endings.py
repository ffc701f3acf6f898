"""Endings in an episode's last `info`, and Tiltyard's own words where a world has none."""

from collections.abc import Mapping
from typing import Any

from tiltyard.core._task import OUT_OF_TIME, PASSED, Ending

AGENT_ERROR = Ending("agent's error")
NO_PASS = Ending("ended without a pass", is_fatal=True)


def default_ending(terminated: bool) -> Ending:
    """Return the ending of a failure of which its world says nothing."""
    return NO_PASS if terminated else OUT_OF_TIME


def read_ending(info: Mapping[str, Any], *, terminated: bool) -> Ending:
    """Read a last `info`. Mere words count as a fatal mistake, unless the episode was truncated."""
    if info["passed"]:
        return PASSED
    said = info.get("ending")
    if isinstance(said, str) and said:
        cause = str(info.get("ending_cause") or said)
        return Ending(cause, bool(info.get("is_fatal", terminated)), "" if said == cause else said)
    return said if isinstance(said, Ending) else default_ending(terminated)


def ending_fields(ending: Ending | None) -> dict[str, Any]:
    """Return an ending as plain data, for an `info` or a row."""
    if ending is None:
        return {"ending": None, "ending_cause": None, "is_fatal": None}
    return {"ending": str(ending), "ending_cause": ending.cause, "is_fatal": bool(ending.is_fatal)}
