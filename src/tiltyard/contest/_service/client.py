"""The one way in which a server calls another, and the addresses that it may call."""

import asyncio
import ipaddress
import json
import os
import re
import ssl
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from typing import Any

import httpx

from tiltyard.contest._service.wire import parse_body
from tiltyard.core._errors import InputError

MAX_PORT = 65535
CONNECT_TIMEOUT_S = 10.0
MAX_REPLY_BYTES = 1024 * 2**20
MAX_QUOTED_LETTERS = 2000

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[\w.:*+-]+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int

    @classmethod
    def of(cls, url: httpx.URL) -> "Address":
        return cls(_host_of(url), _DEFAULT_PORTS[url.scheme] if url.port is None else url.port)

    @classmethod
    def parse(cls, text: str) -> "Address":
        return cls.of(parse_url(text))

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/"


def parse_url(text: str) -> httpx.URL:
    """Parse as the client will, so that the host that is judged is the host that is called."""
    try:
        url = httpx.URL(text.strip())
        is_plain = url.scheme in _DEFAULT_PORTS and not url.userinfo
        if is_plain and _HOST.fullmatch(_host_of(url)) and 0 <= (url.port or 0) <= MAX_PORT:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise InputError(f"{text[:200]!r} is not an address. Write it like http://localhost:4000/.")


def is_loopback(host: str) -> bool:
    """Judge by the spelling alone: no name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class AllowList:
    """Loopback, and what is listed as `HOST`, `HOST:PORT` or a URL. A bare host has any port."""

    def __init__(self, listed: Iterable[str] = ()) -> None:
        self._listed = {_host_and_port(entry.strip()) for entry in listed}

    def check(self, text: str) -> httpx.URL:
        """Return the URL if it may be called."""
        url = parse_url(text)
        host, port = _host_of(url), Address.of(url).port
        if is_loopback(host) or self._listed & {(host, port), (host, None)}:
            return url
        raise InputError(
            f"{url} is neither a loopback address nor a listed one. "
            f"Start the server with --allow {url.netloc.decode()} to let it call there."
        )

    def knows_host(self, header: str) -> bool:
        """Whether a `Host` header names this machine, and not a site that has been rebound."""
        try:
            host = Address.parse(f"http://{header}").host
        except InputError:
            return False
        return is_loopback(host) or any(host == listed for listed, _ in self._listed)


def _host_of(url: httpx.URL) -> str:
    return url.raw_host.decode("ascii").lower()


def _host_and_port(entry: str) -> tuple[str, int | None]:
    if entry.count(":") > 1 and not {"[", "/"} & set(entry):
        entry = f"[{entry}]"  # IPv6
    address = Address.parse(entry if "://" in entry else f"http://{entry}")
    is_bare = ":" not in entry.rpartition("]")[2]
    return address.host, None if is_bare else address.port


class CallError(Exception):
    """A call that brought no usable reply. The text completes "The server ..."."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Client:
    allowed: AllowList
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
