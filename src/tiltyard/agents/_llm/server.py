"""Where a model's server is, and what must never be shown of its address and key."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tiltyard.core._errors import InputError
from tiltyard.core._redaction import HIDDEN

DEFAULT_PREFIX = "OPENAI"
MIN_KEY_LENGTH = 8
MIN_PATH_KEY_LENGTH = 16  # shorter parts of a path are words such as `v1` and `deployments`


@dataclass(frozen=True, slots=True, kw_only=True)
class Server:
    prefix: str  # of its environment variables
    origin: str  # the scheme, host and port: all of the address that is safe to show
    path: str = field(repr=False)
    query: dict[str, str] = field(repr=False)
    authorization: str | None = field(repr=False)  # the header
    secrets: tuple[str, ...] = field(repr=False)  # longest first

    @classmethod
    def from_environment(cls, prefix: str = DEFAULT_PREFIX) -> Self:
        """Read `PREFIX_BASE_URL` and the optional `PREFIX_API_KEY`. There is no default address."""
        variable = f"{prefix}_BASE_URL"
        address, key = _read(variable), _read(f"{prefix}_API_KEY")
        fix = "Set it to the address of an OpenAI-compatible server, as http://127.0.0.1:8000/v1."
        if not address:
            raise InputError(f"{variable} is not set, and there is no default address. {fix}")
        try:
            url = urlsplit(address)
            is_sound = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or re.search(r"[^!-~]", address):
            raise InputError(f"{variable} is not an http or https address. {fix}")
        if re.search(r"[^ -~]", key):
            raise InputError(f"{prefix}_API_KEY holds a character that no key has. Copy it again.")
        login = [unquote(part or "") for part in (url.username, url.password)]
        basic = b64encode(":".join(login).encode()).decode() if any(login) else ""
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        secrets = {key, basic, *login, *query.values()}
        secrets |= {part for part in url.path.split("/") if len(part) >= MIN_PATH_KEY_LENGTH}
        secrets |= {quote(secret, safe="") for secret in secrets}
        return cls(
            prefix=prefix,
            origin=f"{url.scheme}://{url.netloc.rpartition('@')[2]}",
            path=url.path.rstrip("/").removesuffix("/chat/completions"),
            query=query,
            authorization=f"Basic {basic}" if basic else f"Bearer {key}" if key else None,
            secrets=tuple(sorted(filter(None, secrets), key=len, reverse=True)),
        )

    def hide_in_error(self, text: str) -> str:
        """Hide every secret. A short one is hidden only where it is a whole word."""
        for secret in self.secrets:
            pattern = re.escape(secret)
            is_long = len(secret) >= MIN_KEY_LENGTH
            text = re.sub(pattern if is_long else rf"(?<![\w.]){pattern}(?!\w)", HIDDEN, text)
        return text

    def hide_in_reply(self, text: str) -> str:
        """Spare the stand-ins that local servers get, such as `anything`: a model may say them."""
        for secret in self.secrets:
            if len(secret) >= MIN_KEY_LENGTH * (2 if secret.isalpha() else 1):
                text = text.replace(secret, HIDDEN)
        return text


def _read(variable: str) -> str:
    """A value from a `.env` file may have kept its quotes or its line's end."""
    return os.environ.get(variable, "").strip().strip("'\"")
