"""Sharing out a round's matches among Communicators, whichever of them answer."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from tiltyard.contest._service._calling import CallError
from tiltyard.contest._service._http import RefusalError, log

BUSY_PAUSE_S = 0.1
MAX_BUSY_PAUSE_S = 2.0

Job = TypeVar("Job")
Result = TypeVar("Result")


def slices(items: Sequence[Job], count: int) -> list[Sequence[Job]]:
    """Cut into equal consecutive slices, with the remainder going to the last."""
    size = len(items) // count
    starts = [size * place for place in range(count)]
    return [items[start:end] for start, end in zip(starts, [*starts[1:], len(items)], strict=True)]


class Dispatcher(Generic[Job, Result]):
    """Serves one evaluation, and remembers for that long which instances have failed.

    `ask(address, jobs)` returns a result for each job, or raises CallError.
    """

    def __init__(
        self,
        addresses: Sequence[str],
        ask: Callable[[str, Sequence[Job]], Awaitable[Sequence[Result]]],
        patience_s: float,
    ) -> None:
        self._addresses = list(dict.fromkeys(addresses))
        self._ask = ask
        self._patience_s = patience_s
        self._suspects: set[str] = set()

    def do_all(self, jobs: Sequence[Job]) -> list[Result]:
        """Return the results in the jobs' order."""
        return asyncio.run(self._do_all(jobs))

    async def _do_all(self, jobs: Sequence[Job]) -> list[Result]:
        results: dict[int, Result] = {}
        failures: dict[str, str] = {}
        busy: set[str] = set()

        async def hand_over(address: str, places: Sequence[int]) -> None:
            try:
                answers = await self._ask(address, [jobs[place] for place in places])
            except CallError as error:
                if error.is_busy:
                    busy.add(address)
                else:
                    failures[address] = f"The Communicator at {address} {error}"
                    self._suspects.add(address)
                    log.warning("%s", failures[address])
            else:
                results.update(zip(places, answers, strict=True))
                self._suspects.discard(address)

        pause_s, deadline = BUSY_PAUSE_S, time.monotonic() + self._patience_s
        while waiting := [place for place in range(len(jobs)) if place not in results]:
            free = [one for one in self._addresses if one not in failures and one not in busy]
            # One that failed in an earlier round is asked again only if no other is free.
            if chosen := [one for one in free if one not in self._suspects] or free:
                shares = zip(chosen, slices(waiting, len(chosen)), strict=True)
                await asyncio.gather(*(hand_over(one, share) for one, share in shares if share))
            elif busy and time.monotonic() < deadline:
                await asyncio.sleep(pause_s)
                pause_s = min(2 * pause_s, MAX_BUSY_PAUSE_S)
                busy.clear()
            else:
                stuck = [f"The Communicator at {address} stayed busy." for address in sorted(busy)]
                cause = " ".join([*failures.values(), *stuck])
                raise RefusalError("No Communicator could play the matches.", cause)
        return [results[place] for place in range(len(jobs))]
