"""A pool on the workers of a dask scheduler that the user runs.

Jobs never run in a dask worker itself, but in a process of ours for each of its threads. So its
environment cannot change a result, commands cannot disturb each other, and a crash costs the
cluster nothing.
"""

import asyncio
import logging
import pickle
import pkgutil
import shutil
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import dask
import distributed

from tiltyard.core._errors import InputError
from tiltyard.core._version import __version__
from tiltyard.runtime._pool import CHUNK_S, Pool
from tiltyard.runtime._process import Reply, WorkerProcess, WorkerSpec, plugin_versions

CONNECT_S = 5.0
ANSWER_S = 45.0  # then a silent scheduler is lost. It may itself wait 30 s for a dead worker
NO_WORKERS_S = 20.0  # for one to join, or to be restarted
REFRESH_S = 1.0
LEASE_S = 15.0  # a process that nobody polls for so long belongs to a command that was killed
MAX_POLL_S = 5.0

_RESUME = "What was finished is kept, so repeat the command to resume."
_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application")
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1TB"}

_remote_workers: dict[str, "RemoteWorker"] = {}  # in a dask worker, by connection


@contextmanager
def cluster_pool(spec: WorkerSpec, address: str) -> Iterator[Pool]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        for name in _LOGGERS:  # we say what went wrong, once
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        cluster = _Cluster(address, spec._replace(plugins=tuple(plugin_versions().items())))
        stack.callback(cluster.close)
        while not cluster.connections:
            cluster.refresh_workers()
            time.sleep(0 if cluster.connections else 0.1)
        yield cluster.pool


class _Cluster:
    def __init__(self, address: str, spec: WorkerSpec) -> None:
        self.address, self.spec = address, spec
        self.pool = Pool(self.refresh_workers)
        self.connections: dict[str, list[_RemoteConnection]] = {}  # by the worker's address
        self.client = _connect(address)
        self._last_refresh, self._empty_since = -REFRESH_S, time.monotonic()

    def refresh_workers(self) -> None:
        """Add the workers that have joined, and drop those that have left."""
        if time.monotonic() < self._last_refresh + REFRESH_S:
            return
        threads = self._ask(lambda: self.client.scheduler.ncores())
        for worker in self.connections.keys() - threads.keys():
            for connection in self.connections.pop(worker):
                connection.is_lost = True
        for worker, name in self.check_versions(
            sorted(threads.keys() - self.connections.keys())
        ).items():
            added = [_RemoteConnection(self, worker, name) for _ in range(threads[worker])]
            self.connections[worker] = added
            for connection in added:
                self.pool.add(connection)
        now = time.monotonic()
        if self.connections or now > self._last_refresh + NO_WORKERS_S:  # or we were not looking
            self._empty_since = now
        self._last_refresh = now
        if now > self._empty_since + NO_WORKERS_S:
            raise InputError(
                f"the scheduler at {self.address} has had no workers for {NO_WORKERS_S:g} s. "
                f"Start some with `dask worker {self.address}`. {_RESUME}"
            )

    def check_versions(self, workers: list[str]) -> dict[str, str]:
        """Refuse any with another Tiltyard, or none. Return the names of those that answered."""
        if not workers:
            return {}
        versions = self._run(workers, pkgutil.resolve_name, "tiltyard:__version__")
        known = self._ask(lambda: self.client.scheduler.identity())["workers"]
        names, refusals = {}, []
        for worker, found in versions.items():
            given = known.get(worker, {}).get("name", worker)
            name = worker if given == worker else f"{given} ({worker})"
            if found == __version__:
                names[worker] = name
            elif isinstance(found, str | ImportError | AttributeError):
                has = f"Tiltyard {found}" if isinstance(found, str) else "no Tiltyard"
                refusals.append(f"the worker {name} has {has}, and this command is {__version__}.")
        if refusals:
            fix = "Install the same version there and restart the worker, or stop it."
            raise InputError(*refusals, f"{fix} {_RESUME}")
        return names

    def lost(self) -> InputError:
        fix = f"Start it and its workers again, or leave out --scheduler. {_RESUME}"
        return InputError(f"the scheduler at {self.address} was lost. {fix}")

    def close(self) -> None:
        self.pool.close()
        connections = [connection for own in self.connections.values() for connection in own]
        for connection in connections:
            connection.is_lost = True
        call = _pickled_task(_release_remote_workers, [connection.id for connection in connections])
        with suppress(InputError):  # then their leases run out
            self._run(list(self.connections), pickle.loads, call, CONNECT_S)
        with suppress(Exception):
            self.client.close(timeout=1)

    def _run(
        self, workers: list[str], function: Any, argument: Any, timeout_s: float = ANSWER_S
    ) -> dict[str, Any]:
        """Return what a call gives or raises on each worker."""
        how = {"workers": workers, "on_error": "return"}
        return dict(self._ask(lambda: self.client.run(function, argument, **how), timeout_s))

    def _ask(self, question: Callable[[], Any], timeout_s: float = ANSWER_S) -> Any:
        """Await a question in the client's loop, where its methods give coroutines."""

        async def answer() -> Any:
            asking = asyncio.ensure_future(question())
            deadline = time.monotonic() + timeout_s
            while not asking.done() and self.is_connected() and time.monotonic() < deadline:
                await asyncio.wait([asking], timeout=0.1)
            asking.cancel()
            return asking.result()

        try:
            if self.is_connected():
                return self.client.sync(answer)
        except Exception:  # dask has many kinds for a broken connection
            pass
        raise self.lost()

    def is_connected(self) -> bool:
        return bool(self.client.status == "running")


class _RemoteConnection:
    """A process on one dask worker, polled by short tasks so that commands take turns."""

    def __init__(self, cluster: _Cluster, worker: str, name: str) -> None:
        self.id = uuid.uuid4().hex
        self.place, self.is_lost = f" on the worker {name}", False
        self._cluster, self._worker = cluster, worker

    def replies(self, call: bytes) -> Iterator[Reply]:
        reply = self._poll(None, call)
        if reply is None and not self.is_lost:
            reply = self._poll(self._cluster.spec, call)
        while reply is not None and not reply.is_last:
            yield reply
            reply = self._poll(None, None)
        yield reply or Reply([], is_last=True, crash="left the cluster")

    def _poll(self, spec: WorkerSpec | None, call: bytes | None) -> Reply | None:
        task = _pickled_task(_poll_remote_worker, self.id, spec, call)
        key = f"tiltyard-{self.id}-{uuid.uuid4().hex}"
        try:
            if spec is not None:  # another worker may have taken over the address
                self._cluster.check_versions([self._worker])
            future = self._cluster.client.submit(
                pickle.loads, task, key=key, workers=[self._worker]
            )
            while not self.is_lost:
                with suppress(TimeoutError):
                    reply: Reply | None = pickle.loads(future.result(timeout=REFRESH_S))
                    return reply
        except distributed.KilledWorker:
            pass
        except Exception as error:
            if not self._cluster.is_connected():
                raise self._cluster.lost() from None
            if isinstance(error, InputError):
                raise
            raise InputError(f"work failed{self.place}: {error!r}. {_RESUME}") from None
        return None


class RemoteWorker:
    """Inside a dask worker: a connection's process, which is ended when its lease runs out."""

    def __init__(self, connection: str, spec: WorkerSpec) -> None:
        worker = distributed.get_worker()
        # For the copies of what was sent, which a process that is killed cannot remove itself.
        scratch = tempfile.mkdtemp(prefix="tiltyard-", dir=worker.local_directory)
        environment = spec.environment | {"TMPDIR": scratch}
        self.process = WorkerProcess(spec._replace(environment=environment))
        self.last_poll = time.monotonic()
        self.is_released = threading.Event()

        def is_poll_queued() -> bool:  # it may be waiting behind other people's tasks
            return any(connection in str(key) for key in list(worker.state.tasks))

        def watch_lease() -> None:
            while not self.is_released.wait(LEASE_S / 10):
                if time.monotonic() > self.last_poll + LEASE_S and not is_poll_queued():
                    break
            if _remote_workers.get(connection) is self:
                del _remote_workers[connection]
            self.process.stop()
            shutil.rmtree(scratch, ignore_errors=True)

        threading.Thread(target=watch_lease, daemon=True).start()


def _poll_remote_worker(connection: str, spec: WorkerSpec | None, call: bytes | None) -> bytes:
    """Start a process and send it a call, as asked. Return its pickled reply, or None for none."""
    if spec is not None:
        _release_remote_workers([connection])
        _remote_workers[connection] = RemoteWorker(connection, spec)
    remote = _remote_workers.get(connection)
    if remote is None or (call is not None and not remote.process.is_alive()):
        return pickle.dumps(None)
    if call is not None:
        remote.process.send_pickled(call)
    deadline = time.monotonic() + MAX_POLL_S
    while True:
        reply = remote.process.poll(2.5 * CHUNK_S)
        remote.last_poll = time.monotonic()
        if reply.results or reply.is_last or remote.last_poll > deadline:
            return pickle.dumps(reply)


def _release_remote_workers(connections: list[str]) -> None:
    for connection in connections:
        if remote := _remote_workers.get(connection):
            remote.is_released.set()


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _pickled_task(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Return bytes that make the call when unpickled, so that the scheduler needs no Tiltyard."""
    return pickle.dumps(_Call(function, arguments))


async def _greet(address: str) -> None:
    """Make sure of a scheduler, since a client waits for ever on a server that says nothing."""
    security = distributed.Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_S), distributed.rpc(address, connection_args=security) as to:
        await to.ncores()


def _connect(address: str) -> Any:
    try:
        with ThreadPoolExecutor(1) as thread:  # the caller's may run a loop, as in a notebook
            thread.submit(asyncio.run, _greet(address)).result()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of other libraries' versions
            return distributed.Client(
                address, timeout=CONNECT_S, set_as_default=False, name="tiltyard"
            )
    except Exception as error:
        # Mostly an OSError. Anything else comes from TLS settings, or from another kind of server.
        cause = str(error).partition("\n")[0].rstrip(".")
        why = f" ({cause:.100})" if cause and not isinstance(error, OSError) else ""
        fix = "Check the address, which `dask scheduler` prints when it starts."
        raise InputError(f"no dask scheduler answers at {address}{why}. {fix}") from None
