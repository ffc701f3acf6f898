"""Actors in processes of their own, for any trainer."""

import queue
from collections.abc import Iterable
from typing import Any

from tiltyard.agents._faults import WorldError
from tiltyard.core._errors import InputError
from tiltyard.runtime._process import WorkerCrashError, WorkerProcess, WorkerSpec


class ActorPool:
    """Calls the actors' methods: all in step, or each again as soon as it has answered."""

    def __init__(self, specs: Iterable[WorkerSpec]) -> None:
        self._ready: queue.SimpleQueue[WorkerProcess] = queue.SimpleQueue()
        self._actors = [WorkerProcess(spec, ready=self._ready) for spec in specs]

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call in every actor."""
        for actor in self._actors:
            actor.send(method, *arguments)

    def call(self, method: str, *arguments: Any) -> list[Any]:
        """Return every actor's answer, in their order."""
        self.send(method, *arguments)
        answers = {actor: _answer(actor) for actor in (self._ready.get() for _ in self._actors)}
        return [answers[actor] for actor in self._actors]

    def exchange(self, method: str, *arguments: Any) -> Any:
        """Return the oldest answer, and give its actor the next call."""
        answer = _answer(actor := self._ready.get())
        actor.send(method, *arguments)
        return answer

    def close(self) -> None:
        for actor in self._actors:
            actor.stop(patience_s=0)


def _answer(actor: WorkerProcess) -> Any:
    try:
        return actor.receive()
    except WorldError as error:
        raise InputError(str(error)) from None
    except WorkerCrashError as error:
        fix = "If memory ran out, use fewer actors or environments. The same command resumes."
        raise InputError(f"an actor {error}. {fix}") from None
