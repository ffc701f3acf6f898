"""Servers on free loopback ports, stand-ins for their peers, and requests as EARS sends them."""

import http.client
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tiltyard.contest._games.config import load_config
from tiltyard.contest._service.servers import ServerOptions, serving
from tiltyard.contest._tournaments.rules import rules_from

FREE_PORTS = {
    "CoordinatorURI": "http://localhost:0/",
    "StartCommunicatorURI": "http://localhost:0/",
}


def node(name, *children, **properties):
    listed = [{"Name": key, "Value": value} for key, value in properties.items()]
    return {"Name": name, "Children": list(children), "Properties": listed}


def tree(body):
    return {"Name": "BtTree", "RootNode": node("RootNode", node("Repeat", body))}


def wanderers(count):
    """Trees that differ, and move about."""
    turns = [node("Rotate", rotateDirection=number % 4) for number in range(count)]
    moves = [node("MoveForward", moveForwardDirection=1 + n // 4 % 3) for n in range(count)]
    return [
        tree(node("Sequencer", *pair, node("Shoot"))) for pair in zip(turns, moves, strict=True)
    ]


def post(url, body, method="POST", headers=None):
    """Send chunks without a Content-Length. Return the status and the JSON, if there is any."""
    parts = urlsplit(url)
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=200)
    try:
        headers = {"Content-Type": "application/json; utf-8", **(headers or {})}
        connection.request(method, parts.path, iter([content[:9], content[9:]]), headers)
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read() or "null")
    finally:
        connection.close()


class Service:
    def __init__(self, root, servers):
        self.root = root
        self.api, self.coordinator = dict(servers).get("api"), dict(servers).get("coordinator")
        self.communicators = [url for role, url in servers if role == "communicator"]

    def request(self, trees=None, source="jsonBody.json", **changes):
        if trees is not None:
            (self.root / source).write_text(json.dumps(trees))
        return {
            "CoordinatorURI": self.coordinator,
            "EvalEnvInstanceURIs": self.communicators,
            "SourceFilePath": source,
            "DestinationFilePath": "individuals/",
            **changes,
        }

    def fitnesses(self, trees=None, **changes):
        status, reply = post(self.api, self.request(trees, **changes))
        assert status == 200, reply
        return reply["object"]["individualFitnesses"]

    def refusal(self, trees=None, **changes):
        status, reply = post(self.api, self.request(trees, **changes))
        assert (status, reply["status"]) == (400, "Error"), reply
        return reply["error"]


@contextmanager
def service(root, game="robostrike", settings=None, rules=None, quirks=False, **options):
    settings = {"SimulationSteps": 200} if settings is None else settings
    config = load_config(game, FREE_PORTS | settings, quirks=quirks)
    with serving(
        lambda: config,
        lambda config: rules_from(config, **(rules or {})),
        ServerOptions(root=root, port=0, **options),
    ) as servers:
        yield Service(root, servers)


def relay(url):
    """Stand in front of a server, so that even its own process must call it over HTTP."""
    return stand_in(lambda path, body: post(url, body))


@contextmanager
def stand_in(answer):
    """Yield a server's URL and the bodies that it got.

    `answer(path, body)` gives a status and JSON, or None to hang up.
    """
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if reply := answer(self.path, received[-1]):
                with suppress(ConnectionError):
                    self.send_response(reply[0])
                    self.end_headers()
                    self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", received
        finally:
            server.shutdown()
