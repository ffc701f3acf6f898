"""`tiltyard contest serve`."""

import argparse
import gc
import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial

from tiltyard.contest._commands import common
from tiltyard.contest._tournaments.rules import RULE_FLAGS, rules_from
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row

ROLES = ("api", "coordinator", "communicator")
TIMEOUT_S = 3600


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "serve",
        _serve,
        "evaluate the generations that EARS sends",
        "Start GIANT's Web API, Coordinator and Communicator, and serve until Ctrl-C.",
    )
    common.add_config_flags(parser)
    flags.add_path(
        parser,
        "--root",
        "DIR",
        "requests read and write only under this folder; relative paths start here",
        required=True,
    )
    flags.add_count(parser, "--port", "the Web API's port; 0 for any", 5016, lowest=0)
    flags.add_path(
        parser,
        "--individuals",
        "DIR",
        "the Coordinator's folder, under the root (IndividualsSourceJSON)",
    )
    flags.add_choice(
        parser, "--only", ROLES, "start just this server; may be repeated", action="append"
    )
    flags.add_count(
        parser,
        "--communicators",
        "Communicators, on the first free ports from StartCommunicatorURI up",
        1,
    )
    flags.add_workers(parser)
    flags.add_timeout(parser, "how long to wait for a silent or busy server", TIMEOUT_S)
    flags.add_json(parser, "each server's role and address, once all are ready")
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
    common.add_rules_flags(parser)


@common.printing_warnings()
def _serve(arguments: argparse.Namespace) -> int:
    import logging

    from tiltyard.contest._games.config import follow_config
    from tiltyard.contest._service.http import log
    from tiltyard.contest._service.servers import NAMES, ServerOptions, serving

    options = ServerOptions(
        root=arguments.root,
        roles=tuple(arguments.only or ROLES),
        port=arguments.port,
        individuals=arguments.individuals,
        communicators=arguments.communicators,
        workers=flags.workers_from(arguments),
        timeout_s=arguments.timeout or TIMEOUT_S,
        host=arguments.host,
        token=arguments.token or os.environ.get("TILTYARD_TOKEN"),
        peer_token=arguments.peer_token or os.environ.get("TILTYARD_PEER_TOKEN"),
        allow=tuple(arguments.allow),
    )
    config = follow_config(arguments.config, dict(arguments.env), arguments.giant_quirks)
    rules = partial(rules_from, **{name: getattr(arguments, name) for name in RULE_FLAGS})
    lines = logging.StreamHandler()
    lines.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(lines)
    log.setLevel(logging.INFO)
    # SIGINT too, since a shell has its background jobs ignore it.
    stops = (signal.SIGINT, signal.SIGTERM)
    before = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        with serving(config, rules, options) as servers, suppress(KeyboardInterrupt):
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
