"""How a language model is named as an agent: `llm:MODEL`, then its options as `KEY=VALUE` words."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._identity import hash_text
from tiltyard.core._options import Choice, Number, Option, String
from tiltyard.core._redaction import hide_secrets
from tiltyard.core._source import read_text

PREFIX, EXTRA = "llm:", "extra."
MAX_PRICE = 1e6

_KINDS: dict[str, Option] = {
    "system": String(),
    "system_file": String(),
    "tools": Choice(None, ("auto", "native", "text")),
    "pictures": Choice(None, ("never", "look", "always")),
    "history": Number(None, 1),
    "max_turns": Number(None, 1),
    "max_tokens": Number(None, 1),
    "max_episode_tokens": Number(None, 1),
    "temperature": Number(None, 0.0, 100.0),
    "top_p": Number(None, 0.0, 1.0),
    "seed": Number(None, 0),
    "reasoning_effort": String(),
    "server": String(None, str.upper),
    "retries": Number(None, 0, 100),
    "price_in": Number(None, 0.0, MAX_PRICE),
    "price_out": Number(None, 0.0, MAX_PRICE),
}
_SENT = ("max_tokens", "temperature", "top_p", "reasoning_effort")
_MAY_CHANGE = ("retries", "price_in", "price_out")  # no result depends on them
_OURS_TO_SEND = ("model", "messages", "tools", "stream", "n")
_EXAMPLE = 'as in "llm:qwen3:8b temperature=0 history=10"'


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSettings:
    """The options of docs/language-models.md. They hold no address and no key."""

    model: str
    target: str  # all that results depend on, spelt one way
    sampling: Mapping[str, Any] = field(default_factory=dict)  # fields of each request
    system: str | None = None
    tools: str = "auto"
    pictures: str = "never"
    history: int | None = None
    max_turns: int | None = None
    max_episode_tokens: int | None = None
    seed: int | None = None
    server: str | None = None
    retries: int | None = None
    price_in: float | None = None  # for a million tokens
    price_out: float | None = None

    @classmethod
    def read(cls, text: str, folder: Path) -> Self:
        """Read an agent's text. A `system_file` is looked for in `folder`."""
        model, written = _split(text)
        values = {key: _value(key, value) for key, value in written.items()}
        if "system_file" in values:
            if "system" in values:
                raise InputError("both system and system_file are given. Keep one of them.")
            path = folder / os.path.expanduser(values.pop("system_file"))  # noqa: PTH111
            values["system"] = read_text(path).strip()
        if ("price_in" in values) != ("price_out" in values):
            raise InputError("give both price_in and price_out, each for a million tokens.")
        if not re.fullmatch(r"\w+", values.get("server", "A")):
            fix = "With server=LOCAL, they are read from LOCAL_BASE_URL and LOCAL_API_KEY."
            raise InputError(f"server names the variables that hold an address and a key. {fix}")
        target = _spelt(model, dict(sorted(values.items())))
        sampling = {key: values.pop(key) for key in _SENT if key in values}
        for key in [key for key in values if key.startswith(EXTRA)]:
            _put(sampling, key, values.pop(key))
        return cls(model=model, target=target, sampling=sampling, **values)


def is_model(text: str) -> bool:
    return text[: len(PREFIX)].lower() == PREFIX


def default_name(text: str) -> str:
    """Name an agent by its model and by the options that tell it from another."""
    model, written = _split(text)
    if "system_file" in written:
        written["system_file"] = Path(written["system_file"]).name
    return _spelt(model, written)


def _split(text: str) -> tuple[str, dict[str, str]]:
    try:
        model, *words = shlex.split(text[len(PREFIX) :]) or [""]
    except ValueError:
        raise InputError(f"a quote is left open in an {PREFIX} agent. Close it.") from None
    if not model or "=" in model or "://" in model:
        cause = f"{PREFIX} takes a model's name, and then its options after spaces, {_EXAMPLE}."
        raise InputError(f"{cause} The server's address goes in OPENAI_BASE_URL.")
    written = {}
    for number, word in enumerate(words, 1):
        key, equals, value = word.partition("=")
        if not equals:  # the word is not shown, since it could be a key
            cause = f"option {number} of {PREFIX}{model} is not KEY=VALUE."
            raise InputError(f"{cause} Quote a value that has spaces, as in system='Be brief.'")
        key = key if key.startswith(EXTRA) else key.lower().lstrip("-").replace("-", "_")
        if key in written:
            raise InputError(f"{PREFIX}{model} is given {key} twice. Keep one.")
        written[key] = value
    return model, written


def _value(key: str, text: str) -> Any:
    if key.startswith(EXTRA):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_constant=str)
        return text
    if re.search(r"url|key$", key):
        fix = "Set OPENAI_BASE_URL and OPENAI_API_KEY, which are never stored."
        raise InputError(f"an address or a key is not an option. {fix}")
    if key not in _KINDS:
        fix = f"{suggest(key, _KINDS)} To send it to the server, write {EXTRA}{key}=VALUE."
        raise InputError(f"a language model has no option {key!r}. {fix}")
    if key == "pictures":
        text = {"true": "look", "false": "never"}.get(text.lower(), text)
    return "" if key == "system" and not text.strip() else _KINDS[key].read(key, text)


def _put(body: dict[str, Any], key: str, value: Any) -> None:
    *outer, last = path = key.removeprefix(EXTRA).split(".")
    for name in outer:
        body = body.setdefault(name, {}) if isinstance(body, dict) else body
    if path[0] in _OURS_TO_SEND or not all(path) or not isinstance(body, dict):
        raise InputError(
            f"{key} cannot be set. Name another field of the request, or leave it out."
        )
    body[last] = value


def _spelt(model: str, options: Mapping[str, Any]) -> str:
    shown = {key: value for key, value in options.items() if key not in _MAY_CHANGE}
    if shown.get("system"):
        shown["system"] = f"#{hash_text(shown['system'])[:8]}"
    return " ".join([PREFIX + model, *(hide_secrets(f"{k}={v}") for k, v in shown.items())])
