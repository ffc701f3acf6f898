"""A chat model as the language stage: it is told the blocks, and answers with edits or asks."""

import json
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tiltyard.agents._faults import tidy
from tiltyard.agents._llm.client import DEFAULT_RETRIES, ChatClient
from tiltyard.agents._llm.replies import Reply
from tiltyard.agents._llm.server import DEFAULT_PREFIX, Server
from tiltyard.agents._llm.text_calls import read_object, without_thinking
from tiltyard.agents._model_settings import ModelSettings
from tiltyard.builder._language.questions import WHAT_TO_DO
from tiltyard.core._errors import InputError, join_words
from tiltyard.core._imports import require_extra
from tiltyard.worlds.voxel._grid import AIR, COLOURS, GROUND, RADIUS, TOP, Grid, to_blocks, to_grid

MAX_QUESTION_CHARACTERS = 300  # of a question that is asked in prose

RULES = f"""\
You change a structure of blocks as you are told. A block is [x, y, z, colour].
x runs from -{RADIUS} (west, left) to {RADIUS} (east, right), z from -{RADIUS} (north, behind) to \
{RADIUS} (south, in front), and y from {GROUND} (on the ground) to {TOP}. The speaker faces north \
unless they say otherwise. The colours are {join_words(COLOURS, "and")}. Blocks never fall.
Of a dialogue, carry out the architect's last instruction, with any answers about it. If no block \
stands, carry out the earlier instructions first.

End your reply with one JSON object on a line of its own:
{{"remove": [[x, y, z], ...], "add": [[x, y, z, "colour"], ...], "question": null}}
List only what changes. Removals come first, so to move or recolour a block, remove it and add it.
If the instruction is unclear or cannot be followed, set "question" to one specific question, and \
give your best guess at the edits, if you have one."""

_FIELDS = ("remove", "add", "question")
_FOR_EPISODES = ("tools", "pictures", "history", "max_turns", "max_episode_tokens", "price_in")


class ChatModel:
    def __init__(self, settings: ModelSettings, timeout_s: float) -> None:
        plain = ModelSettings(model="", target="")
        for name in _FOR_EPISODES:
            if getattr(settings, name) != getattr(plain, name):
                cause = f"{name} does not apply to the language stage, which asks once."
                raise InputError(f"{cause} Leave it out.")
        require_extra("llm")
        self._settings, self._timeout_s = settings, timeout_s
        self._server = Server.from_environment(settings.server or DEFAULT_PREFIX)

    def ask(self, text: str, start: Grid) -> tuple[Grid, str | None]:
        """Return the best guess and any question, or raise a ModelError or a ServerError."""
        if not text.strip():
            return start.copy(), WHAT_TO_DO
        retries = DEFAULT_RETRIES if self._settings.retries is None else self._settings.retries
        # A client for each request costs little beside a reply, and leaves no thread to close.
        with closing(ChatClient(self._server, timeout_s=self._timeout_s, retries=retries)) as chat:
            reply = chat.complete(self._request(text, start))
        try:
            grid, question = _read_reply(reply, start)
        except InputError as error:
            cause = error.problems[0].message.partition(". ")[0].rstrip(".")
            grid = start.copy()
            question = f"The model's reply cannot be used ({cause}). Can you put it another way?"
        if question:
            return grid, tidy(self._server.hide_in_reply(question))
        return grid, WHAT_TO_DO if (grid == start).all() else None

    def _request(self, text: str, start: Grid) -> dict[str, Any]:
        settings = self._settings
        blocks = json.dumps([[*cell, COLOURS[colour - 1]] for *cell, colour in to_blocks(start)])
        said = text.strip().encode(errors="replace").decode()  # a lone surrogate cannot be sent
        prompt = f"{RULES}\n\nStanding blocks: {blocks}\n\nInstruction: {said}"
        messages = [{"role": "system", "content": settings.system}] if settings.system else []
        messages.append({"role": "user", "content": prompt})
        seed = {} if settings.seed is None else {"seed": settings.seed}
        return {"model": settings.model, **seed, **settings.sampling, "messages": messages}


def read_settings(name: str) -> ModelSettings:
    return ModelSettings.read(name.strip(), Path())


def _read_reply(reply: Reply, start: Grid) -> tuple[Grid, str | None]:
    """A reply is used whole or not at all, since a part of it would be a wrong build."""
    text = reply.message["content"]
    answer = read_object(text, _as_answer, is_cut_off=reply.is_cut_off)
    if answer is None:
        if reply.is_cut_off:
            raise InputError("it was cut off, so raise max_tokens")
        prose = without_thinking(text).strip()
        if prose.endswith("?") and len(prose) <= MAX_QUESTION_CHARACTERS:
            return start.copy(), prose
        raise InputError("it does not end with edits as JSON")
    for name, value in answer.items():
        if name not in _FIELDS and value and isinstance(value, list | dict):
            raise InputError(f"it has edits named {name!r:.30}")
    if not isinstance(question := answer.get("question") or "", str):
        raise InputError("its question is not text")
    removed = to_grid(_blocks(answer.get("remove"), COLOURS[0]), "remove") != AIR
    added = to_grid(_blocks(answer.get("add")), "add")
    if (start[removed] == AIR).any():
        raise InputError("it removes a block that is not there")
    grid = start.copy()
    grid[removed] = AIR
    grid[added != AIR] = added[added != AIR]
    return grid, question.strip() or None


def _as_answer(data: Any) -> dict[str, Any] | None:
    fields = {key.lower(): value for key, value in data.items()} if isinstance(data, dict) else {}
    return fields if fields.keys() & _FIELDS else None


def _blocks(entries: Any, colour: str | None = None) -> Any:
    """Spell entries as blocks, for `to_grid` to check. Bare cells are given `colour`."""
    if not isinstance(entries, list):
        return entries or []
    blocks = []
    for entry in entries:
        if isinstance(entry, Mapping):
            entry = [entry[key] for key in ("x", "y", "z", "colour", "color") if key in entry]
        is_cell = colour and isinstance(entry, list) and len(entry) == 3
        blocks.append([*entry, colour] if is_cell else entry)
    return blocks
