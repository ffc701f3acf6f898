"""Reading a chat server's answer: a model's reply, or whose fault it is that there is none."""

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, TypeAlias

from tiltyard.agents._faults import AgentError
from tiltyard.core._errors import InputError

Message: TypeAlias = dict[str, Any]  # in the format of OpenAI's chat API

# Servers that separate a model's thinking use these fields, and some want them back.
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

_OVERFLOW = re.compile(
    r"(?i)context.?(length|window|size|limit)|max(imum)?.(context|model.len|prompt.length)"
    r"|(prompt|input|conversation) (is )?too (long|large)|too many (input )?tokens"
    r"|(input|prompt).{0,40}exceeds|reduce the length|`inputs` tokens"
)
_NO_TOOLS = re.compile(
    r"(?i)(support\w*|unrecognized|unknown|unexpected).{0,40}\b(tool|function)"
    r"|\b(tool|function).{0,60}(not (support|permit|allow|enabl|avail)|unsupported|requires --)"
)
_BAD_OUTPUT = re.compile(r"(?i)tool_use_failed|error parsing tool call")
_NO_CREDIT = re.compile(r"(?i)insufficient.(quota|credit|balance|funds)")


class Reply(NamedTuple):
    message: Message
    tokens_in: int | None = None  # None if the server does not count them
    tokens_out: int | None = None
    is_cut_off: bool = False  # by a limit on tokens


class ModelError(AgentError):
    """The model is why there is no reply, as when its context overflows. The episode is failed."""


class ServerError(InputError):
    """The server gave no reply. That says nothing about the model, so the episode is unplayed."""


class TransientError(ServerError):
    """Asking again may help."""

    status: int | None = None
    retry_after_s: float | None = None


class FatalServerError(ServerError):
    """No request will get a reply until the user mends something."""


class ToolsRefusedError(FatalServerError):
    """The model or its server has no native tool calls."""


def read_reply(data: Any, hide: Callable[[str], str]) -> Reply:
    """Read a chat completion. Raise a ValueError if it is none."""
    try:
        choice, usage = data["choices"][0], data.get("usage") or {}
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise ValueError
        counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
        tokens_in, tokens_out = (n if type(n) is int and 0 <= n < 2**32 else None for n in counts)
        is_cut_off = choice.get("finish_reason") == "length"
        message = _cleaned(_message(choice["message"]), hide)
        return Reply(message, tokens_in, tokens_out, is_cut_off)
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError from None


def _cleaned(data: Any, hide: Callable[[str], str]) -> Any:
    """Take out secrets, and lone surrogates, which could be neither stored nor sent back."""
    if isinstance(data, dict):
        return {_cleaned(key, hide): _cleaned(value, hide) for key, value in data.items()}
    if isinstance(data, list):
        return [_cleaned(item, hide) for item in data]
    return hide(data).encode(errors="replace").decode() if isinstance(data, str) else data


def _message(given: Mapping[str, Any]) -> Message:
    content = given.get("content") or given.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    text = content if isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text}
    message |= {name: given[name] for name in REASONING_FIELDS if given.get(name)}
    calls = [_tool_call(call) for call in given.get("tool_calls") or ()]
    return message | {"tool_calls": calls} if calls else message


def _tool_call(given: Mapping[str, Any]) -> dict[str, Any]:
    """Unknown fields are kept, since a server may sign its calls."""
    name, arguments = (given["function"].get(key) for key in ("name", "arguments"))
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    own = {key: value for key, value in given.items() if value is not None and key != "index"}
    return own | {"type": "function", "function": {"name": str(name or ""), "arguments": text}}


def error_text(body: str) -> str:
    """Return the message and code in an error's body, or else all of it."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        data = json.loads(body)
        error = data.get("error") or data.get("detail") or data
        if isinstance(error, str):
            return error
        code = error.get("code")
        return f"{error['message']} ({code})" if isinstance(code, str) else str(error["message"])
    return body


def classify(status: int, body: str, cause: str, prefix: str) -> ModelError | ServerError:
    """Return the error for an HTTP status. `cause` tells of it, without secrets."""
    if status in (401, 403, 407):  # a 403 may be a content filter's, about this one request
        kind = ServerError if status == 403 else FatalServerError
        return kind(f"{cause} Check {prefix}_API_KEY.")
    if status == 402 or _NO_CREDIT.search(body):
        return FatalServerError(f"{cause} Check the account's credit.")
    # A limit on tokens a minute has words much like those of an overflow.
    if status != 429 and (status == 413 or _OVERFLOW.search(body)):
        return ModelError(f"overflowed its context: {cause}")
    if status != 429 and _BAD_OUTPUT.search(body):
        return ModelError(f"wrote a call that its server could not read: {cause}")
    if status != 429 and _NO_TOOLS.search(body):
        return ToolsRefusedError(f"{cause} Give the agent tools=text.")
    if status in (404, 405) or 300 <= status < 400:
        fix = f"Check the model's name, and {prefix}_BASE_URL, which often ends in /v1."
        return FatalServerError(f"{cause} {fix}")
    if 400 <= status < 500 and status not in (408, 409, 425, 429):
        return ServerError(cause)
    error = TransientError(cause)
    error.status = status
    return error


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    """Read `Retry-After`, which is seconds or a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
