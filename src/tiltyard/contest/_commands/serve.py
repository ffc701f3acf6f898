"""`tiltyard contest serve`."""

import argparse
import gc
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.contest._commands.flags import add_config_flags, config_from
from tiltyard.contest._commands.rules import add_rules_flags, rules_from_flags
from tiltyard.terminal._console import print_row
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_timeout_flag,
    add_workers_flag,
    at_least,
    workers_from,
)

if TYPE_CHECKING:
    from tiltyard.contest._games.config import Config

ROLES = ("api", "coordinator", "communicator")
TIMEOUT_S = 3600


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "serve",
        help="evaluate the generations that EARS sends",
        description="Start GIANT's Web API, Coordinator and Communicator, and serve until Ctrl-C.",
    )
    add_config_flags(parser)
    parser.add_argument(
        "--root",
        type=Path,
        required=True,
        metavar="DIR",
        help="requests read and write only under this folder; relative paths start here",
    )
    parser.add_argument(
        "--port",
        type=at_least(0),
        default=5016,
        metavar="N",
        help="the Web API's port; 0 for any (5016)",
    )
    parser.add_argument(
        "--individuals",
        type=Path,
        metavar="DIR",
        help="the Coordinator's folder, under the root (IndividualsSourceJSON)",
    )
    parser.add_argument(
        "--only",
        type=str.lower,
        choices=ROLES,
        action="append",
        help="start just this server; may be repeated",
    )
    parser.add_argument(
        "--communicators",
        type=at_least(1),
        default=1,
        metavar="N",
        help="Communicators, on the first free ports from StartCommunicatorURI up (1)",
    )
    add_workers_flag(parser)
    add_timeout_flag(parser, "how long to wait for a silent or busy server", TIMEOUT_S)
    add_json_flag(parser, "each server's role and address, once all are ready")
    network = parser.add_argument_group("other machines")
    network.add_argument(
        "--host", help="the address to listen at; any but loopback needs a token (loopback)"
    )
    network.add_argument(
        "--token", help="asked of every caller, and sent with every call ($TILTYARD_TOKEN)"
    )
    network.add_argument(
        "--peer-token",
        metavar="TOKEN",
        help="sent with every call, but not asked of callers ($TILTYARD_PEER_TOKEN)",
    )
    network.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="ADDRESS",
        help="a HOST or HOST:PORT that may be called besides loopback; may be repeated",
    )
    add_rules_flags(parser)
    parser.set_defaults(handler=_serve)


def _serve(arguments: argparse.Namespace) -> int:
    import logging

    from tiltyard.contest._service._http import log
    from tiltyard.contest._service._serving import NAMES, Options, serving

    options = Options(
        root=arguments.root,
        roles=tuple(arguments.only or ROLES),
        port=arguments.port,
        individuals=arguments.individuals,
        communicators=arguments.communicators,
        workers=workers_from(arguments),
        timeout_s=arguments.timeout or TIMEOUT_S,
        host=arguments.host,
        token=arguments.token or os.environ.get("TILTYARD_TOKEN"),
        peer_token=arguments.peer_token or os.environ.get("TILTYARD_PEER_TOKEN"),
        allow=tuple(arguments.allow),
    )
    lines = logging.StreamHandler()
    lines.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(lines)
    log.setLevel(logging.INFO)
    # SIGINT too, since a shell has its background jobs ignore it.
    stops = (signal.SIGINT, signal.SIGTERM)
    before = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        with (
            serving(
                _following_config(arguments),
                lambda config: rules_from_flags(config, arguments),
                options,
            ) as servers,
            suppress(KeyboardInterrupt),
        ):
            for role, address in servers:
                if arguments.json:
                    print_row({"role": role, "address": address})
                else:
                    print(f"{NAMES[role]:<13}{address}", flush=True)
            # Typed notation is many small objects, and collecting that often doubles its cost.
            gc.set_threshold(100_000)
            print("Ready. Stop with Ctrl-C.", file=sys.stderr, flush=True)
            while True:
                time.sleep(1)
    finally:
        log.removeHandler(lines)
        for stop, handler in before.items():
            signal.signal(stop, handler)
    return 0


def _following_config(arguments: argparse.Namespace) -> Callable[[], "Config"]:
    """Return a function that reads the file again once it changes, since EARS rewrites it."""
    path = Path(arguments.config)
    if not path.is_file():
        path = Path(re.sub(r"#\d+$", "", arguments.config))  # FILE#1 is one of a file's several
    version: tuple[int, int] | None = None

    @lru_cache(maxsize=1)
    def load(version: object) -> "Config":
        return config_from(arguments)

    def current() -> "Config":
        nonlocal version
        with suppress(OSError):
            if path.is_file():
                status = path.stat()
                version = status.st_mtime_ns, status.st_size
        return load(version)

    return current
