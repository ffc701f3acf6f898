"""An episode of a `TextEnv` as ordinary chat messages."""

import io
import json
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tiltyard.agents._llm.replies import Message
from tiltyard.agents._llm.text_calls import HOW_TO_CALL, describe_tools, read_call
from tiltyard.core._errors import InputError
from tiltyard.core._text import ToolCall
from tiltyard.worlds._text_env import TextEnv

SYSTEM_PROMPT = (
    "You are an agent in a simulated world, and act only by calling tools. "
    "Nobody will answer questions. Keep going until the episode is over."
)


class Conversation:
    """Starts the environment's episode, and keeps all that is said in it.

    Args:
        system: The system prompt. If it is empty, there is no such message.
        is_native: False describes the tools in the first message, for calls as JSON in text.
        always_shows: Adds a picture to every observation.

    Attributes:
        messages: In the format of OpenAI's chat API.
        steps: For each message, the number of ordinary actions that had been taken by then.
    """

    def __init__(
        self,
        env: TextEnv,
        *,
        system: str = SYSTEM_PROMPT,
        is_native: bool = True,
        always_shows: bool = False,
    ) -> None:
        self.env, self.is_native, self._always_shows = env, is_native, always_shows
        self.messages: list[Message] = []
        self.steps: list[int] = []
        self._turn_starts: list[int] = []  # indexes of the model's messages
        self._opening_turns = 0  # which are always sent
        opening = env.reset()
        if system:
            self._add({"role": "system", "content": system})
        self._tell(opening if is_native else f"{describe_tools(env.tools)}\n\n{opening}")

    @property
    def replies(self) -> int:
        return len(self._turn_starts)

    def receive(self, message: Message, *, is_cut_off: bool = False) -> None:
        """Carry out the model's message, and add the world's answer. Each call takes a turn."""
        self._turn_starts.append(len(self.messages))
        if message.get("tool_calls"):
            self._answer_calls(message)
            return
        self._add(message)
        if call := read_call(message["content"], is_cut_off=is_cut_off):
            self._tell(self.env.call(*call), self.env.attachment)
            return
        how = f"Call one, or {HOW_TO_CALL}" if self.is_native else f"To call one, {HOW_TO_CALL}"
        if self.is_native and self.replies == 1 and not is_cut_off:
            # The server may have dropped the native tools without a word.
            how, self._opening_turns = describe_tools(self.env.tools), 1
        hint = f"{'Your reply was cut off, so be briefer. ' * is_cut_off}{how}"
        answer = self.env.call(None)
        self._tell(answer if self.env.done else f"{answer} {hint}")

    def prompt(self, history: int | None = None) -> list[Message]:
        """Return the messages to send: the opening, and the last `history` turns or all."""
        kept, starts = self.messages, self._turn_starts
        if history is not None and len(starts) > history:
            kept = kept[: starts[self._opening_turns]] + kept[starts[-history] :]
        return [_sendable(message) for message in kept]

    def _answer_calls(self, message: Message) -> None:
        # Some servers give no ids, and some take none but nine letters and digits.
        first = len(self.messages)
        calls = [
            {**call, "id": call.get("id") or f"call{first + number:05}"}
            for number, call in enumerate(message["tool_calls"])
        ]
        self._add(message | {"tool_calls": calls})
        picture = None
        for call in calls:
            answer = self.env.call(call["function"]["name"], call["function"]["arguments"])
            self._add({"role": "tool", "tool_call_id": call["id"], "content": answer})
            picture = picture if self.env.attachment is None else self.env.attachment
        self._tell("", picture)  # a tool's message cannot hold a picture

    def _tell(self, text: str, picture: NDArray[np.uint8] | None = None) -> None:
        if picture is None and self._always_shows and not self.env.done:
            picture = self.env.picture()
        if picture is not None:
            words = {"type": "text", "text": text or "This is what you see."}
            self._add({"role": "user", "content": [words, picture_part(picture)]})
        elif text:
            self._add({"role": "user", "content": text})

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        self.steps.append(len(self.env.actions))


def play_expert(env: TextEnv, *, system: str = SYSTEM_PROMPT) -> Conversation:
    """Let the world's expert play the environment's episode, as a model with native calls would."""
    conversation = Conversation(env, system=system)
    if (expert := env.view.expert()) is None:
        raise InputError(f"the {env.task.world} world has no expert.")
    while not env.done:
        conversation.receive(call_message(expert.act(conversation.messages[-1]["content"])))
    return conversation


def call_message(call: ToolCall) -> Message:
    arguments = json.dumps(dict(call.arguments), default=lambda value: value.tolist())
    function = {"name": call.name, "arguments": arguments}
    calls = [{"id": None, "type": "function", "function": function}]
    return {"role": "assistant", "content": "", "tool_calls": calls}


def picture_part(picture: NDArray[np.uint8]) -> dict[str, Any]:
    url = f"data:image/png;base64,{png_base64(picture)}"
    return {"type": "image_url", "image_url": {"url": url}}


def png_base64(picture: NDArray[np.uint8]) -> str:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    return b64encode(file.getvalue()).decode()


def _sendable(message: Message) -> Message:
    """Servers refuse a conversation in which the model's own arguments are broken JSON."""
    calls: Sequence[dict[str, Any]] = message.get("tool_calls", ())
    return message | {"tool_calls": [_with_sound_json(c) for c in calls]} if calls else message


def _with_sound_json(call: dict[str, Any]) -> dict[str, Any]:
    function = call["function"]
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(function["arguments"]), dict):
            return call
    return call | {"function": function | {"arguments": "{}"}}
