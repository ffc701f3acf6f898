"""Episodes that mostly wait, and so are played many at a time from this process."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from tiltyard.agents._faults import AgentError, WorldError
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.agents._text_players import ModelPlayer
from tiltyard.core._errors import InputError
from tiltyard.evaluation._runs.conversations import Conversations
from tiltyard.evaluation._runs.jobs import BatchJob, DoJobs, EpisodeJob, ProofJob, Result, RunWorker
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import shares_disk

_log = logging.getLogger("tiltyard")


class ConcurrentPlay:
    """Plays the language models and, with a concurrency above 1, the asynchronous agents.

    Attributes:
        players: Those whose episodes it takes from the workers, as agent and setup.
    """

    def __init__(self, worker: RunWorker, store: Store, request: Request) -> None:
        self._worker, self._request = worker, request
        self._models = {k: p for k, p in worker.players.items() if isinstance(p, ModelPlayer)}
        self._interleaved = {
            key: player
            for key, player in worker.players.items()
            if isinstance(player, SupervisedPlayer) and player.is_async and request.concurrency > 1
        }
        self.players = {*self._models, *self._interleaved}
        self._conversations = Conversations(
            self._models, store, request.concurrency, request.max_tokens_total
        )
        if request.concurrency > 1 and not self.players:
            _log.warning("--concurrency is for llm: agents and `async def act`. Try --workers.")
        if request.max_tokens_total and not self._models:
            _log.warning("--max-tokens-total limits only llm: agents, and there is none.")
        for (agent, _), model in self._models.items():
            if model.settings.price_in is not None and model.settings.price_out is not None:
                store.set_prices(agent, (model.settings.price_in, model.settings.price_out))

    @property
    def stops(self) -> list[str]:
        """Why episodes have been left unplayed."""
        return list(dict.fromkeys(self._conversations.stops.values()))

    def play(self, jobs: Iterable[EpisodeJob]) -> Iterator[Result]:
        """Models take turns, so that they have played the same tasks wherever the run stops."""
        others = defaultdict(list)

        def of_models() -> Iterator[EpisodeJob]:
            for job in jobs:
                if job.player in self._models:
                    yield job
                else:
                    others[job.player].append(job)

        queue = of_models()
        yield from self._conversations.play(queue)
        if self._interleaved:
            for _ in queue:  # what stopped models have left
                pass
        for key, own in others.items():
            yield from self._interleave(self._interleaved[key], own)

    def do_round(self, on_workers: DoJobs, jobs: Iterable[ProofJob | BatchJob]) -> Iterator[Result]:
        """Do jobs of any kind, and raise an InputError at a stop, which a probe cannot pass."""
        own, others = list[EpisodeJob](), list[ProofJob | BatchJob]()
        for job in jobs:
            if isinstance(job, BatchJob) and job.episodes[0].player in self.players:
                own += job.episodes
            else:
                others.append(job)
        yield from on_workers(others)
        yield from self.play(own)
        if self.stops:
            raise InputError(*self.stops, "What was played is stored, and the command resumes it.")

    def close(self) -> None:
        self._conversations.close()

    def _interleave(self, player: SupervisedPlayer, jobs: list[EpisodeJob]) -> Iterator[Result]:
        """A crash or a time-out may be due to the other episodes, so those are played again."""
        waiting, running, again = iter(range(len(jobs))), set[int](), list[int]()
        while (new := [*islice(waiting, self._request.concurrency - len(running))]) or running:
            running.update(new)
            try:
                results = player.interleave({n: jobs[n].start for n in new}, jobs[0].options)
            except AgentError:
                again += running
                running.clear()
                continue
            running -= results.keys()
            for number, result in results.items():
                if isinstance(result, WorldError):
                    yield result
                elif result.timeout_s is None:
                    yield [jobs[number].record(result)]
                else:
                    again.append(number)
        if again:
            note = "%s crashed or timed out, so %d of its episodes are played again, one at a time."
            _log.warning(note, jobs[0].agent, len(again))
        for number in sorted(again):
            alone = self._worker.do(BatchJob((jobs[number],)))
            assert isinstance(alone, list | WorldError)
            yield alone
        if not shares_disk(self._request.workers):
            player.close()  # it may have yet to be sent to the cluster
