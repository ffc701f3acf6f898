"""Ports, and the threads that serve them."""

import errno
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http import h11_impl

from tiltyard.contest._service._addresses import MAX_PORT, Address
from tiltyard.contest._service._wire import BUSY
from tiltyard.core._errors import InputError

GRACE_S = 1

h11_impl.STATUS_PHRASES[BUSY] = b"Busy"  # uvicorn knows no status above 599


def listen(name: str, address: Address, fix: str, *, tries: int = 1) -> socket.socket:
    """Take the address's port, or the first free one among `tries` from there up."""
    host = "127.0.0.1" if address.host == "localhost" else address.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in range(address.port, min(address.port + tries, MAX_PORT + 1)):
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                cause = str(error.strerror).partition(" (")[0]
                message = f"The {name} cannot listen at {address}: {cause}. Check --host, or {fix}."
                raise InputError(message) from None
    taken = f"port {address.port} is" if tries == 1 else f"{tries} ports from {address.port} up are"
    raise InputError(
        f"The {name} cannot listen at {address}: {taken} taken. Stop what is using it, or {fix}."
    )


@contextmanager
def running(apps: Sequence[tuple[FastAPI, socket.socket]]) -> Iterator[None]:
    """Serve each app at its socket. They all answer once the block is entered."""
    servers = [uvicorn.Server(_settings(app)) for app, _ in apps]
    threads = [
        threading.Thread(target=server.run, args=([port],), daemon=True)
        for server, (_, port) in zip(servers, apps, strict=True)
    ]
    for thread in threads:
        thread.start()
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
