"""Lanes to the workers of a dask scheduler that the user runs."""

import asyncio
import logging
import pickle
import pkgutil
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
from tiltyard.runtime import _guests
from tiltyard.runtime._host import Ending, News, Resident
from tiltyard.runtime._lanes import Lanes
from tiltyard.runtime._plugins import plugin_versions

CONNECT_S = 5.0
ANSWER_S = 45.0  # then a silent scheduler is lost. It may itself wait 30 s for a dead worker
NO_WORKERS_S = 20.0  # for one to join, or to be restarted
ROLL_CALL_S = 1.0

_RESUME = "What was finished is kept, so repeat the command to resume."
_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application")
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1TB"}


@contextmanager
def cluster_lanes(resident: Resident, address: str) -> Iterator[Lanes]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        for name in _LOGGERS:  # we say what went wrong, once
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        cluster = _Cluster(address, resident._replace(plugins=tuple(plugin_versions().items())))
        stack.callback(cluster.close)
        while not cluster.members:
            cluster.call_the_roll()
            time.sleep(0 if cluster.members else 0.1)
        yield cluster.lanes


class _Cluster:
    def __init__(self, address: str, resident: Resident) -> None:
        self.address, self.resident = address, resident
        self.lanes = Lanes(self.call_the_roll)
        self.members: dict[str, list[_RemoteLane]] = {}  # by the worker's address
        self.client = _connect(address)
        self._last_call, self._empty_since = -ROLL_CALL_S, time.monotonic()

    def call_the_roll(self) -> None:
        """Take on the workers that have joined, and give up on those that have left."""
        if time.monotonic() < self._last_call + ROLL_CALL_S:
            return
        threads = self._ask(lambda: self.client.scheduler.ncores())
        for worker in self.members.keys() - threads.keys():
            for lane in self.members.pop(worker):
                lane.is_lost = True
        for worker, name in self.vet(sorted(threads.keys() - self.members.keys())).items():
            self.members[worker] = [_RemoteLane(self, worker, name) for _ in range(threads[worker])]
            for lane in self.members[worker]:
                self.lanes.add(lane)
        now = time.monotonic()
        if self.members or now > self._last_call + NO_WORKERS_S:  # or we were not looking
            self._empty_since = now
        self._last_call = now
        if now > self._empty_since + NO_WORKERS_S:
            raise InputError(
                f"the scheduler at {self.address} has had no workers for {NO_WORKERS_S:g} s. "
                f"Start some with `dask worker {self.address}`. {_RESUME}"
            )

    def vet(self, workers: list[str]) -> dict[str, str]:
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
        self.lanes.close()
        lanes = [lane for own in self.members.values() for lane in own]
        for lane in lanes:
            lane.is_lost = True
        call = _pickled_call(_guests.dismiss, [lane.id for lane in lanes])
        with suppress(InputError):  # then their leases run out
            self._run(list(self.members), pickle.loads, call, CONNECT_S)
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


class _RemoteLane:
    """A host on one dask worker, visited by short tasks so that commands take turns."""

    def __init__(self, cluster: _Cluster, worker: str, name: str) -> None:
        self.id = uuid.uuid4().hex
        self.place, self.is_lost = f" on the worker {name}", False
        self._cluster, self._worker = cluster, worker

    def do(self, piece: bytes) -> Iterator[News]:
        news = self._visit(None, piece)
        if news is None and not self.is_lost:
            news = self._visit(self._cluster.resident, piece)
        while news is not None and news.ending is None:
            yield news
            news = self._visit(None, None)
        yield news or News([], Ending(crash="left the cluster"))

    def _visit(self, resident: Resident | None, piece: bytes | None) -> News | None:
        call = _pickled_call(_pickled_visit, self.id, resident, piece)
        key = f"tiltyard-{self.id}-{uuid.uuid4().hex}"
        try:
            if resident is not None:  # another worker may have taken over the address
                self._cluster.vet([self._worker])
            future = self._cluster.client.submit(
                pickle.loads, call, key=key, workers=[self._worker]
            )
            while not self.is_lost:
                with suppress(TimeoutError):
                    news: News | None = pickle.loads(future.result(timeout=ROLL_CALL_S))
                    return news
        except distributed.KilledWorker:
            pass
        except Exception as error:
            if not self._cluster.is_connected():
                raise self._cluster.lost() from None
            if isinstance(error, InputError):
                raise
            raise InputError(f"work failed{self.place}: {error!r}. {_RESUME}") from None
        return None


def _pickled_visit(lane: str, resident: Resident | None, piece: bytes | None) -> bytes:
    return pickle.dumps(_guests.visit(lane, resident, piece))


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _pickled_call(function: Callable[..., Any], *arguments: Any) -> bytes:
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
