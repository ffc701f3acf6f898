"""Starting the servers of one command: their ports, and the threads that serve them."""

import errno
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http import h11_impl

from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._service.api import ROUTE, WebApi
from tiltyard.contest._service.client import MAX_PORT, Address, AllowList, Client, is_loopback
from tiltyard.contest._service.communicator import Communicator, SharedPool
from tiltyard.contest._service.coordinator import Coordinator
from tiltyard.contest._service.generations import GenerationFiles, RootFolder
from tiltyard.contest._service.http import Endpoint, make_app
from tiltyard.contest._service.wire import BUSY, MAX_INSTANCES, MAX_MATCHES_BYTES
from tiltyard.contest._tournaments.rules import Rules
from tiltyard.core._errors import InputError
from tiltyard.runtime._executor import Workers

NAMES = {"api": "Web API", "coordinator": "Coordinator", "communicator": "Communicator"}
GRACE_S = 1

_EVERY_INTERFACE = ("0.0.0.0", "::")
_PORT_FIXES = {
    "api": "give another --port",
    "coordinator": "change CoordinatorURI, with --env or in the configuration",
    "communicator": "change StartCommunicatorURI, with --env or in the configuration",
}
h11_impl.STATUS_PHRASES[BUSY] = b"Busy"  # uvicorn knows no status above 599


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    root: Path
    roles: tuple[str, ...] = tuple(NAMES)
    port: int = 5016
    individuals: Path | None = None
    communicators: int = 1
    workers: Workers = 1
    timeout_s: float = 3600
    host: str | None = None
    token: str | None = field(default=None, repr=False)
    peer_token: str | None = field(default=None, repr=False)
    allow: tuple[str, ...] = ()
    transport: httpx.AsyncBaseTransport | None = None  # for calls, in place of the network


@dataclass(frozen=True)
class _Port:
    role: str
    address: Address
    socket: socket.socket


@contextmanager
def serving(
    config: Callable[[], GameConfig], rules: Callable[[GameConfig], Rules], options: ServerOptions
) -> Iterator[list[tuple[str, str]]]:
    """Yield each server's role and URL, once all answer. Every request asks `config` afresh."""
    _check(options)
    generations = GenerationFiles(RootFolder(options.root))
    folder = _individuals_folder(generations.root, options.individuals)
    wanted = _wanted_addresses(config(), options)
    with ExitStack() as stack:
        ports = list(_take_ports(wanted, options.communicators, stack))
        allowed = AllowList([*options.allow, *(str(port.address) for port in ports)])
        client = Client(
            allowed=allowed,
            timeout_s=options.timeout_s,
            token=options.peer_token or options.token,
            transport=options.transport,
        )
        workers = stack.enter_context(closing(SharedPool(options.workers)))
        by_port = {p: Communicator(config, workers) for p in ports if p.role == "communicator"}
        coordinator = Coordinator(
            config=config,
            rules=rules,
            generations=generations,
            folder=folder,
            client=client,
            local={alias: one for port, one in by_port.items() for alias in _aliases(port)},
        )
        if "coordinator" in options.roles:
            rules(config())  # so that unusable rules stop the command, and not its first request
            if "api" not in options.roles:
                coordinator.configured_folder()
        own = (alias for port in ports if port.role == "coordinator" for alias in _aliases(port))
        api = WebApi(generations, client, dict.fromkeys(own, coordinator))

        def endpoint(port: _Port) -> Endpoint:
            name = NAMES[port.role]
            if port.role == "api":
                return Endpoint(name, api.answer, route=ROUTE)
            if port.role == "coordinator":
                return Endpoint(name, coordinator.answer, check_generation=coordinator.check_holds)
            return Endpoint(name, by_port[port].answer, max_bytes=MAX_MATCHES_BYTES)

        apps = {port.socket: make_app(endpoint(port), allowed, options.token) for port in ports}
        with _running(apps):
            yield [(port.role, f"{port.address}{ROUTE * (port.role == 'api')}") for port in ports]


def _check(options: ServerOptions) -> None:
    if options.port > MAX_PORT:
        raise InputError(f"There is no port {options.port}. Give --port from 0 to {MAX_PORT}.")
    if options.communicators > MAX_INSTANCES:
        raise InputError(f"--communicators is over the limit of {MAX_INSTANCES}. Use --workers.")
    for token in filter(None, (options.token, options.peer_token)):
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("A token travels in a header. Use ASCII letters, with no spaces.")


def _individuals_folder(root: RootFolder, given: Path | None) -> Path | None:
    if given is None:
        return None
    # `--root run --individuals run/trees` is how a shell completes it.
    from_here, is_inside = Path(os.path.realpath(given)), Path.cwd().is_relative_to(root.folder)
    is_completed = from_here.is_relative_to(root.folder) and not is_inside
    return root.find(from_here if is_completed else given)


def _wanted_addresses(config: GameConfig, options: ServerOptions) -> dict[str, Address]:
    written = {
        "api": f"http://127.0.0.1:{options.port}/",
        "coordinator": config.data["CoordinatorURI"],
        "communicator": config.data["StartCommunicatorURI"],
    }
    wanted = {}
    for role in (role for role in NAMES if role in options.roles):
        address = Address.parse(written[role])
        host = options.host.strip().strip("[]").lower() if options.host else address.host
        wanted[role] = Address("0.0.0.0" if host in ("*", "+") else host, address.port)
        if not is_loopback(host) and not options.token:
            raise InputError(
                f"The {NAMES[role]} would listen at {wanted[role]}, where other machines can reach "
                "it. Give --token (or set TILTYARD_TOKEN), or give --host 127.0.0.1."
            )
    return wanted


def _take_ports(
    wanted: dict[str, Address], communicators: int, stack: ExitStack
) -> Iterator[_Port]:
    for role, address in wanted.items():
        count, tries = (communicators, 2 * MAX_INSTANCES) if role == "communicator" else (1, 1)
        for _ in range(count):
            taken = stack.enter_context(_listen(role, address, tries))
            yield _Port(role, Address(address.host, taken.getsockname()[1]), taken)


def _aliases(port: _Port) -> set[Address]:
    """Return the addresses that surely lead to the port."""
    bound = port.socket.getsockname()[0]
    hosts = {port.address.host, bound}
    if bound in ("127.0.0.1", "::1", *_EVERY_INTERFACE):
        hosts |= {"localhost", "::1" if ":" in bound else "127.0.0.1"}
    return {Address(host, port.address.port) for host in hosts}


def _listen(role: str, address: Address, tries: int) -> socket.socket:
    """Take the address's port, or the first free one among `tries` from there up."""
    failure, fix = f"The {NAMES[role]} cannot listen at {address}", _PORT_FIXES[role]
    host = "127.0.0.1" if address.host == "localhost" else address.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in range(address.port, min(address.port + tries, MAX_PORT + 1)):
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                cause = str(error.strerror).partition(" (")[0]
                raise InputError(f"{failure}: {cause}. Check --host, or {fix}.") from None
    taken = f"port {address.port} is" if tries == 1 else f"{tries} ports from {address.port} up are"
    raise InputError(f"{failure}: {taken} taken. Stop what is using it, or {fix}.")


@contextmanager
def _running(apps: Mapping[socket.socket, FastAPI]) -> Iterator[None]:
    """Serve each app at its socket. They all answer once the block is entered."""
    servers, threads = [], []
    for port, app in apps.items():
        servers.append(uvicorn.Server(_settings(app)))
        threads.append(threading.Thread(target=servers[-1].run, args=([port],), daemon=True))
        threads[-1].start()
    try:
        while not all(server.started for server in servers):
            if not all(thread.is_alive() for thread in threads):
                raise InputError("A server failed to start.")
            time.sleep(0.01)
        yield
    finally:
        for server in servers:
            server.should_exit = True
        for thread in threads:
            thread.join()


def _settings(app: FastAPI) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http="h11",
        ws="none",
        loop="asyncio",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        log_config=None,
        log_level="critical",
        access_log=False,
        timeout_graceful_shutdown=GRACE_S,
    )
