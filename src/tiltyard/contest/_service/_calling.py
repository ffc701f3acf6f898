"""The one way in which a server calls another."""

import asyncio
import json
import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from typing import Any

import httpx

from tiltyard.contest._service._addresses import Allowed
from tiltyard.contest._service._wire import BUSY, parse_body
from tiltyard.core._errors import InputError

CONNECT_TIMEOUT_S = 10.0
MAX_REPLY_BYTES = 1024 * 2**20
MAX_QUOTED_LETTERS = 2000


class CallError(Exception):
    """A call that brought no usable reply. The text completes "The server ..."."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status

    @property
    def is_busy(self) -> bool:
        return self.status == BUSY


@dataclass(frozen=True, kw_only=True)
class Caller:
    allowed: Allowed
    timeout_s: float
    token: str | None = field(default=None, repr=False)
    transport: httpx.AsyncBaseTransport | None = None

    async def post(self, address: str, body: Any, headers: Mapping[str, str] = {}) -> Any:
        """Return the JSON of a successful reply. No proxy is used and no redirect followed."""
        url = self.allowed.check(address)
        try:
            async with asyncio.timeout(self.timeout_s):
                status, content = await self._exchange(url, body, headers)
        except TimeoutError:
            raise CallError(f"did not answer within --timeout {self.timeout_s:g}.") from None
        except httpx.HTTPError as error:
            is_absent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            cause = "cannot be reached" if is_absent else "broke off"
            raise CallError(f"{cause}: {_root_cause(error)}.") from None
        if status != HTTPStatus.OK:
            raise CallError(f"answered {status}. {_stated_error(content)}".strip(), status)
        try:
            return parse_body(content)
        except InputError as error:
            raise CallError(f"sent a reply that cannot be read: {error}") from None

    async def _exchange(
        self, url: httpx.URL, body: Any, extra: Mapping[str, str]
    ) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity", **extra}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        client = httpx.AsyncClient(
            transport=self.transport,
            verify=_trusted_certificates(),
            trust_env=False,
            follow_redirects=False,
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
        )
        sent = json.dumps(body, separators=(",", ":"))
        async with client, client.stream("POST", url, content=sent, headers=headers) as reply:
            content = bytearray()
            async for chunk in reply.aiter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise CallError(f"sent a reply of over {MAX_REPLY_BYTES >> 20} MiB.")
            return reply.status_code, bytes(content)


@cache
def _trusted_certificates() -> ssl.SSLContext:
    """Load them once: a client would do so for every call."""
    return ssl.create_default_context()


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return str(error).rstrip(".") or type(error).__name__


def _stated_error(content: bytes) -> str:
    """Return the cause that one of our servers gave, or nothing."""
    try:
        return str(parse_body(content)["Error"])[:MAX_QUOTED_LETTERS]
    except (InputError, LookupError, TypeError):
        return ""
