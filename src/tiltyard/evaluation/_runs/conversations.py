"""Language models' episodes, many at once. Each reply is stored before it is played.

Only the requests are in other threads. The worlds and the store stay in this one.
"""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from tiltyard.agents._faults import WorldError
from tiltyard.agents._llm.client import ChatClient
from tiltyard.agents._llm.replies import (
    FatalServerError,
    ModelError,
    Reply,
    ServerError,
    ToolsRefusedError,
)
from tiltyard.agents._text_players import ChatRequest, ModelEpisode, ModelPlayer, tokens_of
from tiltyard.core._identity import hash_text
from tiltyard.evaluation._runs.jobs import EpisodeJob, Result
from tiltyard.evaluation._store.store import Store

MIN_FAILURES = 3  # episodes in a row, before a server counts as broken

OUT_OF_BUDGET = "the run reached --max-tokens-total."


@dataclass(slots=True)
class _Episode:
    job: EpisodeJob
    steps: ModelEpisode
    turn: int = 0
    request: ChatRequest = field(default_factory=dict)
    digest: str = ""  # of the request
    estimate: int = 0  # of its tokens, under a limit

    @property
    def key(self) -> tuple[str, str, int, int]:
        return *self.job.key, self.turn


class Conversations:
    """Plays the episodes of `players`, which are keyed by agent and setup.

    Attributes:
        stops: Why an agent's episodes are no longer started, by agent.
    """

    def __init__(
        self,
        players: Mapping[tuple[str, str], ModelPlayer],
        store: Store,
        concurrency: int,
        max_tokens: int | None,
    ) -> None:
        self.stops: dict[str, str] = {}
        self._players, self._store = players, store
        self._concurrency, self._max_tokens = concurrency, max_tokens
        self._agents = {agent for agent, _ in players}
        self._clients: dict[str, ChatClient] = {}  # by agent
        self._failures: Counter[str] = Counter()  # since an agent's last reply
        self._spent, self._last_reply_tokens = store.tokens_spent(), 0
        self._scale = 1.0  # of estimates, by the server's last count
        self._ready: deque[_Episode] = deque()
        self._in_flight: dict[Future[Reply], _Episode] = {}
        self._arrived: SimpleQueue[Future[Reply]] = SimpleQueue()
        # Each attempt bears the last one's failures too, which are counted before resuming discards
        # them. So tasks that a server always refuses cannot stop every attempt at one place.
        self._max_failures = {
            agent: max(MIN_FAILURES, concurrency + 1) + store.count_unplayed(agent)
            for agent in self._agents
        }

    def play(self, jobs: Iterable[EpisodeJob]) -> Iterator[Result]:
        waiting = self._unstopped(jobs)
        while True:
            yield from self._send()
            has_room = len(self._ready) + len(self._in_flight) < self._concurrency
            if has_room and self._arrived.empty() and (job := next(waiting, None)):
                steps = self._players[job.player].converse(job.start, job.options)
                yield from self._advance(_Episode(job, steps), None)
            elif self._in_flight:
                for episode, outcome in self._receive(wait=True):
                    yield from self._advance(episode, outcome)
                    yield from self._send()
            elif not self._ready:
                return

    def close(self) -> None:
        """Keep the replies that have come, and give up on the rest."""
        try:
            self._receive(wait=False)
        finally:
            while self._clients:
                self._clients.popitem()[1].close()

    def _unstopped(self, jobs: Iterable[EpisodeJob]) -> Iterator[EpisodeJob]:
        for job in jobs:
            if job.agent not in self.stops:
                yield job
            elif self._agents <= self.stops.keys():
                return

    def _advance(
        self, episode: _Episode, outcome: Reply | ModelError | ServerError | None
    ) -> Iterator[Result]:
        """Play on, through any stored replies, until the episode ends or needs the server."""
        try:
            while True:
                episode.turn += isinstance(outcome, Reply)
                if isinstance(outcome, Exception):
                    episode.request = episode.steps.throw(outcome)
                else:
                    episode.request = (
                        episode.steps.send(outcome) if outcome else next(episode.steps)
                    )
                episode.digest = hash_text(json.dumps(episode.request))
                if (stored := self._store.reply(episode.key, episode.digest)) is None:
                    self._ready.append(episode)
                    return
                outcome = Reply(*stored)
        except StopIteration as end:
            if isinstance(outcome, ToolsRefusedError):  # and it could not do without them
                self.stops.setdefault(episode.job.agent, f"{episode.job.agent}: {outcome}")
            yield [episode.job.record(end.value)]
        except WorldError as fault:
            yield fault

    def _send(self) -> Iterator[Result]:
        """Near the limit on tokens, wait for the requests that could use it up."""
        while self._ready:
            episode = self._ready[0]
            agent = episode.job.agent
            if self._max_tokens is not None:
                if self._spent >= self._max_tokens:
                    self._stop_at_limit()
                    yield from self._advance(self._ready.popleft(), ServerError(OUT_OF_BUDGET))
                    continue
                reserved = sum(
                    max(self._scale * other.estimate, self._last_reply_tokens)
                    for other in self._in_flight.values()
                )
                if self._spent + reserved >= self._max_tokens:
                    return
                episode.estimate = tokens_of(episode.request)
            self._ready.popleft()
            if agent in self.stops:
                cause = self.stops[agent].removeprefix(f"{agent}: ")
                yield from self._advance(episode, ServerError(cause))
                continue
            if agent not in self._clients:
                self._clients[agent] = self._players[episode.job.player].connect()
            future = self._clients[agent].submit(episode.request)
            self._in_flight[future] = episode
            future.add_done_callback(self._arrived.put)

    def _receive(self, *, wait: bool) -> list[tuple[_Episode, Reply | ModelError | ServerError]]:
        futures = [self._arrived.get()] if wait else []
        with suppress(Empty):
            while True:
                futures.append(self._arrived.get_nowait())
        episodes = map(self._in_flight.pop, futures)
        return [
            (one, self._keep(one, future)) for one, future in zip(episodes, futures, strict=True)
        ]

    def _keep(self, episode: _Episode, future: Future[Reply]) -> Reply | ModelError | ServerError:
        try:
            reply = future.result()
        except (ModelError, ToolsRefusedError) as error:
            return error
        except ServerError as error:
            self._note_failure(episode.job, error)
            return error
        self._last_reply_tokens = tokens = tokens_of(episode.request, reply)
        self._scale = min(tokens / max(episode.estimate, 1), 1.0)
        self._store.add_reply(episode.key, episode.digest, reply, tokens)
        self._spent += tokens
        self._failures[episode.job.agent] = 0
        return reply

    def _note_failure(self, job: EpisodeJob, error: ServerError) -> None:
        self._failures[job.agent] += 1
        is_broken = self._failures[job.agent] >= self._max_failures[job.agent]
        if is_broken or isinstance(error, FatalServerError):
            self.stops.setdefault(job.agent, f"{job.agent}: {error}")

    def _stop_at_limit(self) -> None:
        cause = f"stopped at the limit of {self._max_tokens:,} tokens in all."
        fix = "To go on, repeat the command with a higher --max-tokens-total, or with none."
        self.stops = dict.fromkeys(self._agents, f"{cause} {fix}") | self.stops
