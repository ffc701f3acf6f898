"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DROP, HANG, CUT_OFF = object(), object(), object()
USAGE = {"prompt_tokens": 100, "completion_tokens": 10}


class Http(NamedTuple):
    status: int
    message: str = "no"
    headers: dict = {}  # noqa: RUF012


def call(name, **arguments):
    """Return a message with a native call."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "a", "type": "function", "function": function}]}


class ChatServer(ThreadingHTTPServer):
    """`answer(request)` gives a text, a message, an `Http`, `DROP`, `HANG` or `CUT_OFF`."""

    request_queue_size = 256

    def __init__(self, answer=lambda request: "Hello."):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.usage = answer, USAGE
        self.requests, self.paths, self.keys = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def script(self, *answers):
        """Give these answers in turn, and the last from then on."""
        left = list(answers)
        self.answer = lambda request: left.pop(0) if left[1:] else left[0]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client has given up
            super().handle()

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.paths.append(self.path)
        server.keys.append(self.headers["Authorization"])
        answer = server.answer(request)
        if answer is HANG:
            server.closing.wait()
        if answer is HANG or answer is DROP:
            self.close_connection = True
        elif answer is CUT_OFF:
            self._send(200, '{"choices": [{"message": {"content": "Hel')
        elif isinstance(answer, Http):
            body = json.dumps({"error": {"message": answer.message}})
            self._send(answer.status, body, answer.headers)
        else:
            message = {"content": answer} if isinstance(answer, str) else answer
            choice = {"message": message, "finish_reason": message.get("finish_reason", "stop")}
            self._send(200, json.dumps({"choices": [choice], "usage": server.usage}))

    def _send(self, status, text, headers=()):
        self.send_response(status)
        own = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
        for name, value in (own | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
