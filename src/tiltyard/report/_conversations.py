"""A transcript as it is shown beside its replay: by `assets/conversation.js`, or in a GIF."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from PIL import Image

from tiltyard.agents._player import Transcript
from tiltyard.core._picture import INK, text_panel
from tiltyard.core._redaction import hide_secrets

MAX_TEXT = 6000  # characters of one part of a message

_AGENT_COLOUR = "#0072b2"
_SPEAKERS = {"system": "system", "assistant": "agent"}


def conversation_lines(transcript: Transcript) -> list[tuple[int, str, list[tuple[str, str]]]]:
    """Return each message's step, speaker and parts. A part is a kind and its text."""
    return [
        (
            step,
            _SPEAKERS.get(message["role"], "world"),
            [(kind, _shown(text)) for kind, text in _parts(message) if text.strip()],
        )
        for step, message in zip(transcript.steps, transcript.messages, strict=True)
    ]


def conversation_panels(transcript: Transcript, size: int) -> Callable[[int], Image.Image]:
    """Return a function from a frame to a picture of what was said at the last step before it."""
    lines = conversation_lines(transcript)

    @lru_cache(1)
    def panel(now: int) -> Image.Image:
        paragraphs = [
            (text, _AGENT_COLOUR if speaker == "agent" else INK)
            for step, speaker, parts in lines
            if step == now
            for _, text in parts
        ]
        return text_panel(paragraphs, size, size)

    return lambda frame: panel(max(step for step in transcript.steps if step <= frame))


def _parts(message: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "thinking", str(message.get("reasoning_content") or message.get("reasoning") or "")
    content = message["content"]
    for part in [{"text": content}] if isinstance(content, str) else content:
        yield ("words", part["text"]) if "text" in part else ("aside", "(a picture)")
    for call in message.get("tool_calls", ()):
        yield "call", "{name} {arguments}".format_map(call["function"])


def _shown(text: str) -> str:
    text, half = hide_secrets(text.strip()), MAX_TEXT // 2
    gap = f"\n… {len(text) - MAX_TEXT:,} more characters, in the export …\n"
    return text if len(text) <= MAX_TEXT else f"{text[:half]}{gap}{text[-half:]}"
