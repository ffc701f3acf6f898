"""What may be stored or shown of commands and messages: no keys, and no absolute paths."""

import hashlib
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from functools import cache
from pathlib import PurePath

COMMAND_PREFIX = "cmd:"
HIDDEN = "…"
SCRIPT_SUFFIXES = frozenset(
    ".awk .bash .cjs .clj .dart .exs .go .groovy .hs .java .jl .js .kts .lisp .lua .m .mjs .ml "  # noqa: SIM905
    ".php .pl .ps1 .py .r .rb .rkt .scala .scm .sed .sh .swift .tcl .ts .zsh".split()
)
COMPILED_SUFFIXES = frozenset({".dll", ".jar", ".wasm"})
SECRET_NAME = re.compile(r"(?i)(?:^|[\W_]|api)(?:key|token|secret|password|credential)s?(?![a-z])")

# The command line sets this. Work that is started from Python records its process's.
COMMAND_LINE = ContextVar("COMMAND_LINE", default=tuple(sys.orig_argv))

_OUR_PROGRAMS = ("tiltyard", "procgen")
_PLAIN_WORD = re.compile(rf"--[a-z][a-z-]{{0,24}}|-[a-zA-Z]|-?\d{{1,3}}(\.\d{{1,4}})?|{HIDDEN}")
_PLAIN_PATH = re.compile(r"[\w ./\\~@+-]+")
_DIGEST = re.compile(r" #[0-9a-f]{8}$")
_SECRETS = re.compile(
    r"""(?ix)
    (?<=://) [^\s/@]+ (?=@)                                     # a user and password in a URL
    | (?<=bearer\s) [\w.~+/=-]{8,}
    | \b (?:sk|pk|hf|gh[pousr]|gsk|xox.) [-_] [\w-]{8,}           # the usual prefixes of keys
    """
)
_ASSIGNED_SECRET = re.compile(
    r"""(?i)((?:api.?key|[_?&-]key|token|secret|password)['"]?\s*[=:]\s*['"]?)[^\s'"&,]{6,}"""
)
_FOLDERS = re.compile(r"""(?:(?<=[\s'"`=(\[,])|^)(?:~?/|[A-Za-z]:\\+)(?:[^/\\\s'"`]+[/\\]+)+""")


def hide_secrets(text: str) -> str:
    """Hide what looks like a key, and the values of environment variables named as keys are."""
    for value in _secret_values():
        text = text.replace(value, HIDDEN)
    return _ASSIGNED_SECRET.sub(rf"\1{HIDDEN}", _SECRETS.sub(HIDDEN, text))


def redact(text: str) -> str:
    """Hide secrets, and the folders of absolute paths."""
    text = hide_secrets(text)
    if text.startswith("/") and _PLAIN_PATH.fullmatch(text):  # a whole path may hold spaces
        return f"{HIDDEN}/{PurePath(text).name}"
    return _FOLDERS.sub(f"{HIDDEN}/", text)


def is_command(text: str) -> bool:
    return text[: len(COMMAND_PREFIX)].lower() == COMMAND_PREFIX


def redact_agent(text: str) -> str:
    """Spell a `cmd:` agent by its program, scripts and flags. Any other is returned as it is.

    Any argument may be a key, so only what is known to be harmless is shown. Where something is
    left out, a hash of the whole tells such commands apart.
    """
    if not is_command(text):
        return text
    text = " ".join(text.split())
    body = _DIGEST.sub("", text)[len(COMMAND_PREFIX) :]
    try:
        words = shlex.split(body)
    except ValueError:
        words = body.split()
    shown = list(_harmless_words(words))
    if shown == words:
        return text
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return f"{COMMAND_PREFIX}{' '.join(_quote(word) for word in shown)} #{digest}"


def hide_arguments(text: str, words: Sequence[str]) -> str:
    """Hide, wherever a message repeats them, a command's arguments that could be keys."""
    for word, shown in zip(words, _harmless_words(words), strict=True):
        value = word.partition("=")[2] if shown.endswith(f"={HIDDEN}") else word
        if shown.endswith(HIDDEN) and len(value) >= 6:
            text = text.replace(value, HIDDEN)
    return text


def command_line() -> list[str]:
    """Return the command line that started the present work, as it may be stored."""
    return redact_command(COMMAND_LINE.get())


def redact_command(words: Sequence[str]) -> list[str]:
    if words and PurePath(words[0]).stem in _OUR_PROGRAMS:
        return [_redact_argument(word) for word in words]
    return list(_harmless_words(words))  # a user's script


def _redact_argument(word: str) -> str:
    if found := re.search(rf"(?i)(?:^|=|^-a)\s*({COMMAND_PREFIX}.*)", word, re.DOTALL):
        return redact(word[: found.start(1)]) + redact_agent(found[1])
    return redact(word)


def _harmless_words(words: Sequence[str]) -> Iterator[str]:
    is_program, previous = True, ""
    for word in words:
        flag, equals, _ = word.partition("=")
        path = PurePath(word)
        is_code = path.suffix.lower() in SCRIPT_SUFFIXES | COMPILED_SUFFIXES
        if previous.startswith("-") and "=" not in previous and SECRET_NAME.search(previous):
            yield HIDDEN
        elif is_program and "--env" in (previous, flag):  # our own options
            yield redact(word)
        elif _PLAIN_WORD.fullmatch(word) or (previous == "-m" and word.isidentifier()):
            yield hide_secrets(word)
        elif (is_program or is_code) and _PLAIN_PATH.fullmatch(word):
            yield hide_secrets(path.name if path.is_absolute() or word[0] == "~" else word)
            is_program = path.name == "env"
        elif equals and (_PLAIN_WORD.fullmatch(flag) or re.fullmatch("[A-Z_]+", flag)):
            yield f"{flag}={HIDDEN}"
        else:
            yield HIDDEN
        previous = word


def _quote(word: str) -> str:
    return word if word.endswith(HIDDEN) else shlex.quote(word)


@cache
def _secret_values() -> list[str]:
    values = (value for name, value in os.environ.items() if SECRET_NAME.search(name))
    return sorted((value for value in values if len(value) >= 8), key=len, reverse=True)
