"""Addresses: which are this machine's own, and which others may be called."""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass

import httpx

from tiltyard.core._errors import InputError

MAX_PORT = 65535

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[\w.:*+-]+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int

    @classmethod
    def of(cls, url: httpx.URL) -> "Address":
        return cls(_host_of(url), _DEFAULT_PORTS[url.scheme] if url.port is None else url.port)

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


class Allowed:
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
            host = _host_of(parse_url(f"http://{header}"))
        except InputError:
            return False
        return is_loopback(host) or any(host == listed for listed, _ in self._listed)


def _host_of(url: httpx.URL) -> str:
    return url.raw_host.decode("ascii").lower()


def _host_and_port(entry: str) -> tuple[str, int | None]:
    if entry.count(":") > 1 and not {"[", "/"} & set(entry):
        entry = f"[{entry}]"  # IPv6
    address = Address.of(parse_url(entry if "://" in entry else f"http://{entry}"))
    is_bare = ":" not in entry.rpartition("]")[2]
    return address.host, None if is_bare else address.port
