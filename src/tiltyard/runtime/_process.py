"""Child processes that cannot outlive this one, even if it is killed, and the pipe protocol.

They are fresh interpreters. Unlike `multiprocessing`'s, they do not run the user's script again,
so that needs no `if __name__ == "__main__"`.

A `WorkerProcess` builds one object in a child, and calls its methods. The executor, the agents'
supervisor and APPO's actors all use it. To keep several busy, give them one `ready` queue:

    ready = queue.SimpleQueue()
    actors = [WorkerProcess(WorkerSpec.of(Actor, config, seed), ready=ready) for seed in seeds]
    for actor in actors:
        actor.send("play", weights)
    rollout = ready.get().receive()  # raises what the method raised, or a WorkerCrashError

Every message is a pickle. The parent writes a `WorkerSpec` and then calls. The child answers each
with whatever the method yields, and then a `Reply`. Calls and results are pickled once more, so
that a dask worker can relay them unopened.
"""

import faulthandler
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

from tiltyard.core._errors import InputError

POLL_S = 0.05
EXIT_S = 5.0  # for agents to flush their own files

# These can change a result, so a worker takes them from the command and not from its own machine.
# Dask sets all four for its workers.
_VARIABLES = {
    "PYTHONHASHSEED": None,
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": None,
    "OPENBLAS_NUM_THREADS": None,
}

_START = """
import importlib, json, sys
sys.path[:], module, function, arguments = json.loads(sys.argv.pop())
getattr(importlib.import_module(module), function)(*arguments)
"""
# Its input ends when we close it or die. A thread in the child would not do: that never gets
# its turn while the child is stuck in compiled code.
_GUARD = """
import os, sys
sys.stdin.buffer.read()
try:
    getattr(os, "killpg", os.kill)(int(sys.argv[1]), 9)
except OSError:
    pass
for path in sys.argv[2:]:
    os.remove(path)
"""


class Child:
    """Runs `target(*arguments)` with our `sys.path`, or a command, with pipes to talk to it.

    `environment` changes our variables, and None unsets one. `scratch` is deleted when it ends.
    """

    def __init__(
        self,
        target: Callable[..., None] | list[str],
        *arguments: str,
        environment: Mapping[str, str | None] = {},
        folder: os.PathLike[str] | None = None,
        scratch: str | None = None,
    ) -> None:
        if callable(target):
            call = [list(map(str, sys.path)), target.__module__, target.__name__, arguments]
            target = [sys.executable, "-P", "-u", "-c", _START, json.dumps(call)]
        variables = {**os.environ, **environment}
        # In a session of its own, it misses our Ctrl-C and can be ended with all that it starts.
        self._process = subprocess.Popen(
            target,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: value for name, value in variables.items() if value is not None},
            start_new_session=True,
        )
        guarded = [str(self._process.pid), *filter(None, [scratch])]
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD, *guarded],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self, *, patience_s: float = 0.0) -> str:
        """Close its input, give it time to exit, then kill it. Return how it ended."""
        with suppress(OSError):
            self.input.close()
        try:
            self._process.wait(patience_s)
        except subprocess.TimeoutExpired:
            pass
        finally:
            if self._guard.returncode is None:
                self._guard.communicate()
            self._process.kill()
        status = self._process.wait()
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"


class WorkerSpec(NamedTuple):
    """What a worker process starts from."""

    pickled: bytes  # a factory and its arguments
    environment: dict[str, str | None]
    plugins: tuple[tuple[str, str], ...] = ()  # the command's versions, for another machine
    errors: tuple[type[Exception], ...] = (Exception,)  # sent back; any other ends the process

    @classmethod
    def of(cls, factory: Callable[..., Any], *arguments: Any) -> "WorkerSpec":
        environment = {name: os.environ.get(name, usual) for name, usual in _VARIABLES.items()}
        return cls(pickle.dumps((factory, arguments)), environment)


class Reply(NamedTuple):
    """The answer to a call or, for a generator, the part of it that has come."""

    results: list[bytes]
    is_last: bool = False
    error: bytes | None = None  # what the call raised
    crash: str | None = None  # finishes the sentence "its process ..."


class WorkerCrashError(Exception):
    """The process ended during a call. The message finishes the sentence "its process ..."."""


class WorkerProcess:
    """An object in a child process, which takes one call at a time and is closed at the end.

    `start` is used in place of `Child`, and chooses the environment. The process puts itself in
    `ready` whenever a call has been answered, and when it ends.
    """

    def __init__(
        self,
        spec: WorkerSpec,
        *,
        start: Callable[..., Child] | None = None,
        ready: "queue.SimpleQueue[WorkerProcess] | None" = None,
    ) -> None:
        self._child = start(_serve) if start else Child(_serve, environment=spec.environment)
        self._ready = ready
        self._replies: deque[bytes | Reply] = deque()
        self._is_idle = threading.Event()
        self._is_idle.set()
        self._is_used = False
        self._stopping = threading.Lock()
        # In a thread, since writing can wait for the child to start.
        self._starting = threading.Thread(target=self._write, args=[spec], daemon=True)
        self._starting.start()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call."""
        self.send_pickled(pickle_call(method, *arguments))

    def send_pickled(self, call: bytes) -> None:
        self._is_idle.clear()
        self._is_used = True
        self._starting.join()
        self._write(call)

    def receive(self, while_waiting: Callable[[], None] = lambda: None) -> Any:
        """Wait for a call that is no generator. Return its result, or raise its error."""
        while not (reply := self.poll(POLL_S)).is_last:
            while_waiting()
        if reply.crash is not None:
            raise WorkerCrashError(reply.crash)
        if reply.error is not None:
            raise pickle.loads(reply.error)
        return pickle.loads(reply.results[0])

    def poll(self, timeout_s: float) -> Reply:
        """Wait at most so long for the call to end, and return all that has come since."""
        self._is_idle.wait(timeout_s)
        # Something that it forked may hold the pipe open after its death.
        has_ended = self._is_idle.is_set() or not self.is_alive()
        results: list[bytes] = []
        while self._replies:
            if isinstance(reply := self._replies.popleft(), Reply):
                self._is_idle.wait()
                return reply._replace(results=results + reply.results)
            results.append(reply)
        return Reply(results, is_last=True, crash=self.stop()) if has_ended else Reply(results)

    def is_alive(self) -> bool:
        return self._child.is_alive()

    def request_stop(self) -> None:
        """Let it start to exit, so that many can do so at once."""
        if self._is_used and self._is_idle.is_set():
            with suppress(OSError):
                self._child.input.close()

    def stop(self, patience_s: float = EXIT_S) -> str:
        """End it, at once if it is busy or was never called. Return how it ended."""
        with self._stopping:
            may_flush = self._is_used and self._is_idle.is_set()
            return self._child.stop(patience_s=patience_s if may_flush else 0.0)

    def _write(self, message: WorkerSpec | bytes) -> None:
        with suppress(OSError, ValueError):  # `poll` finds out that the child is dead
            _write(self._child.input, message)

    def _read(self) -> None:
        with self._child.output as pipe, suppress(Exception):
            while True:
                self._replies.append(reply := pickle.load(pipe))
                if isinstance(reply, Reply):
                    self._become_idle()
        self._become_idle()

    def _become_idle(self) -> None:
        self._is_idle.set()
        if self._ready is not None:
            self._ready.put(self)


def pickle_call(method: str, *arguments: Any) -> bytes:
    return pickle.dumps((method, arguments))


def _serve() -> None:
    """In the child, answer calls until our input is closed."""
    # The pipes become private, so that users' code reads nothing and prints to stderr.
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()  # a segmentation fault prints the stack
    target = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        spec: WorkerSpec = pickle.load(calls)
        with suppress(Exception):  # the first call tries again, and reports it
            target = _build(spec)
        while True:
            call = pickle.load(calls)
            try:
                target = _build(spec) if target is None else target
                method, arguments = _unpickle(call)
                if isinstance(result := getattr(target, method)(*arguments), Generator):
                    for part in result:
                        _write(replies, pickle.dumps(part))
                    last = Reply([], is_last=True)
                else:
                    last = Reply([pickle.dumps(result)], is_last=True)
            except spec.errors as error:
                last = Reply([], is_last=True, error=_pickle_error(error))
            _write(replies, last)
    if close := getattr(target, "close", None):
        close()


def _build(spec: WorkerSpec) -> Any:
    check_plugins(dict(spec.plugins))
    factory, arguments = _unpickle(spec.pickled)
    return factory(*arguments)


def _unpickle(data: bytes) -> Any:
    try:
        return pickle.loads(data)
    except ImportError as error:
        fix = "Install there the packages that are installed here."
        raise InputError(f"a worker cannot load its work: {error}. {fix}") from None


def _pickle_error(error: Exception) -> bytes:
    account = "".join(traceback.format_exception(error))
    if not isinstance(error, InputError):
        error.add_note(f"In the worker:\n{account}")
    try:
        pickle.loads(pickled := pickle.dumps(error))
    except Exception:
        return pickle.dumps(RuntimeError(account))
    return pickled


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def plugin_versions() -> dict[str, str]:
    """Return, by a name such as "the world corridor", its own version and its package's."""
    from importlib.metadata import entry_points  # slow, and local workers have no need of it

    found = {}
    for kind in ("world", "game"):
        for point in entry_points(group=f"tiltyard.{kind}s"):
            if point.dist and point.dist.name != "tiltyard":
                with suppress(Exception):  # a broken one is reported where it is used
                    plugin = point.load()() if kind == "world" else point.load()
                    version = f"{plugin.version} of {point.dist.name} {point.dist.version}"
                    found[f"the {kind} {point.name}"] = version
    return found


def check_plugins(expected: Mapping[str, str]) -> None:
    """Refuse to work under other rules than the command's. One that is absent may not be needed."""
    here = plugin_versions() if expected else {}
    for name, version in expected.items():
        if here.get(name, version) != version:
            raise InputError(
                f"a worker has {name} in version {here[name]}, and this command has {version}. "
                "Install the same there, or stop the worker. Then repeat the command to resume."
            )
