"""Bisection along one episode, for the last step from which it could have been won.

Whether a pass exists is monotonic in the number of actions taken, but whether a search with a
budget finds one is not. So only proofs move the two bounds: a solution, or `impossible`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Ending, Task, Verdict
from tiltyard.core._version import __version__
from tiltyard.core._world import SolvesExactly, SolvesFromStates
from tiltyard.evaluation._explain.work import search_cost
from tiltyard.evaluation._runs.replay import Playback
from tiltyard.evaluation._store.records import EpisodeRecord, Explanation
from tiltyard.worlds._text_env import LEFT_OPEN

DEFAULT_BUDGET = 20_000  # nodes for each search

NO_ACTIONS = "its actions are not known, since it was played elsewhere or cannot be replayed."


class Failure(NamedTuple):
    """A failed episode of a solvable task."""

    task: Task  # named as its entry
    episode: EpisodeRecord
    solution: tuple[Action, ...]  # from the start
    budget: int | None  # of each search
    has_same_rules: bool  # as when it was played

    def is_settled_by(self, stored: Explanation) -> bool:
        """Tell whether searching again could not be expected to find more."""
        had_enough = stored.budget == self.budget or (stored.budget or 0) > (self.budget or 0) > 0
        return stored.rules == present_rules(self.task) and (stored.is_exact or had_enough)


class Explained(NamedTuple):
    episode: EpisodeRecord  # with its ending, if the replay showed it
    found: Explanation | InputError | WorldError  # or why there is none


def present_rules(task: Task) -> str:
    return f"{__version__} {load_world(task.world).version}"


def default_budget(task: Task, episode: EpisodeRecord) -> int | None:
    """An exact prover keeps its own budget, so that the two bounds meet."""
    world = load_world(task.world)
    is_exact = isinstance(world, SolvesExactly) and world.is_exact(
        world.read_options(episode.options)
    )
    return None if is_exact else DEFAULT_BUDGET


@dataclass(frozen=True)
class Explainer:
    """A worker that explains failures."""

    playback: Playback = field(default_factory=Playback)

    def do(self, job: Failure) -> Explained:
        load_world(job.task.world)  # a machine that lacks it must stop the work
        episode = job.episode
        if episode.actions is None:
            return Explained(episode, InputError(NO_ACTIONS))
        try:
            with blaming_the_world(job.task):
                ending = self._replayed_ending(job)
                episode = replace(episode, ending=episode.ending or ending)
                return Explained(episode, self._explain(job, is_over=ending is not None))
        except (InputError, WorldError) as error:
            return Explained(episode, error)

    def close(self) -> None:
        self.playback.close()

    def _replayed_ending(self, job: Failure) -> Ending | None:
        """Return None for an episode that was left open. Raise if it now goes otherwise."""
        episode, ending = job.episode, None
        if job.has_same_rules and episode.ending and episode.reward is not None:
            # Only an episode that was played without an error has a reward.
            return None if episode.ending in LEFT_OPEN else episode.ending
        for step in self.playback.steps(job.task, episode):
            ending = step.ending
        return ending

    def _explain(self, job: Failure, *, is_over: bool) -> Explanation:
        task, episode, actions = job.task, job.episode, job.episode.actions or ()
        world = load_world(task.world)
        options, solution = world.read_options(episode.options), self._solution(job)
        shared = _shared_length(actions, solution)
        verdicts = {shared: Verdict(kind="solvable", reason="", solution=solution[shared:])}
        work = 0
        if isinstance(world, SolvesFromStates):
            if is_over:
                verdicts[len(actions)] = Verdict(kind="impossible", reason="")
            while (taken := next_search(verdicts, len(actions))) is not None:
                prefix = actions[:taken]
                verdicts[taken] = world.solve_from(task, episode.seed, options, prefix, job.budget)
                work += search_cost(task.world)
        winnable, lost = _bounds(verdicts)
        rescue = verdicts[winnable].solution or ()
        if not self.playback.passes(task, episode, (*actions[:winnable], *rescue)):
            cause = f"the {task.world} world's solution from step {winnable} of {task.name} fails."
            raise WorldError(f"{cause} Please report this fault, with the task.")
        return Explanation(
            winnable_until=winnable,
            rescue=tuple(rescue),
            lost_at=lost,
            reason="" if lost is None else verdicts[lost].reason,
            budget=job.budget,
            rules=present_rules(task),
            work=work + winnable + len(rescue),
        )

    def _solution(self, job: Failure) -> tuple[Action, ...]:
        """Return the stored solution, or a new one if that was found under other rules."""
        task, episode, world = job.task, job.episode, load_world(job.task.world)
        if job.has_same_rules or self.playback.passes(task, episode, job.solution):
            return job.solution
        verdict = world.solve(task, episode.seed, world.read_options(episode.options))
        if verdict.solution is None:
            cause = f"the rules of the {task.world} world have changed since this run"
            raise InputError(f"{cause}, and no pass of {task.name} is known now.")
        return verdict.solution


def next_search(verdicts: Mapping[int, Verdict], length: int) -> int | None:
    """Return after how many of an episode's actions to search next, or None to stop.

    The lower bound is bisected first, then the upper one. A solution that turns up beyond an
    `unknown` on the way reopens the first.
    """
    if length not in verdicts:  # the agent stopped early, perhaps with nothing lost
        return length
    winnable, lost = _bounds(verdicts)
    above = min((taken for taken in verdicts if taken > winnable), default=winnable)
    if above - winnable > 1:
        return (winnable + above) // 2
    if lost is not None and lost - (below := max(k for k in verdicts if k < lost)) > 1:
        return (below + lost) // 2
    return None


def _bounds(verdicts: Mapping[int, Verdict]) -> tuple[int, int | None]:
    winnable = max(taken for taken, verdict in verdicts.items() if verdict.kind == "solvable")
    lost = (taken for taken, verdict in verdicts.items() if verdict.kind == "impossible")
    return winnable, min(lost, default=None)


def _shared_length(first: Sequence[Action], second: Sequence[Action]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
