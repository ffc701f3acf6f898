"""A transcript as it is shown beside its replay: by `assets/conversation.js`, or in a GIF."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from textwrap import wrap
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from tiltyard.agents._player import Transcript
from tiltyard.core._picture import INK, PAPER
from tiltyard.core._redaction import hide_secrets

MAX_TEXT = 6000  # characters of one part of a message

_AGENT_COLOUR = "#0072b2"
_MARGIN, _LETTER_WIDTH, _LINE_HEIGHT = 8, 6, 12  # pixels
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
        return _text_panel(paragraphs, size)

    return lambda frame: panel(max(step for step in transcript.steps if step <= frame))


def _text_panel(paragraphs: list[tuple[str, str]], size: int) -> Image.Image:
    """Picture texts in their colours, or as much of their end as fits."""
    # Maps need a fixed width, and Pillow's only such font has just Latin-1.
    font, room = ImageFont.load_default_imagefont(), size - 2 * _MARGIN
    lines = [
        (line.encode("latin-1", "replace").decode("latin-1"), colour)
        for text, colour in paragraphs
        for whole in (*text.splitlines(), "")
        for line in wrap(whole, room // _LETTER_WIDTH) or [""]
    ]
    panel = Image.new("RGB", (size, size), PAPER)
    for row, (line, colour) in enumerate(lines[-(room // _LINE_HEIGHT) :]):
        ImageDraw.Draw(panel).text((_MARGIN, _MARGIN + _LINE_HEIGHT * row), line, colour, font)
    return panel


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
