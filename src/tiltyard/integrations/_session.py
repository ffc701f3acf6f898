"""A run that a client plays from outside: each task once, in order, and every episode stored."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.agents._llm.conversation import Conversation, call_message
from tiltyard.agents._player import Transcript
from tiltyard.core._errors import InputError, plural
from tiltyard.core._registry import load_world
from tiltyard.core._task import Ending
from tiltyard.core._text import Tool, ToolCall
from tiltyard.evaluation._analysis.outcomes import Outcomes, summarise
from tiltyard.evaluation._runs import recorded
from tiltyard.evaluation._runs.entries import add_entry
from tiltyard.evaluation._runs.export import episode_rows
from tiltyard.evaluation._runs.folder import claim, describe_run
from tiltyard.evaluation._runs.jobs import ProofJob
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._runs.text_plan import PlannedEpisode, plan_episodes
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store
from tiltyard.report._report import write_report
from tiltyard.worlds._text_env import GAVE_UP, TextEnv, all_tools, view_class

NEXT_TASK = Tool(
    "next_task",
    "Start the next task, and get its rules and first observation. Each task is played once, and "
    "one that is still running counts as failed.",
)
RESULTS = Tool("results", "List the finished tasks and the pass rate. It takes no turn.")
LEFT = "The client left during the episode."
MAX_LISTED = 50  # results in one reply


class Reply(NamedTuple):
    text: str
    is_error: bool = False
    picture: NDArray[np.uint8] | None = None


@contextmanager
def open_session(
    request: Request, agent: str, max_turns: int | None, pictures: bool
) -> Iterator["Session"]:
    """Check all input, and then open or resume the output folder, if there is one."""
    episodes = plan_episodes(request)
    options = {episode.task.world: episode.options for episode in episodes}
    settings = {name: getattr(request, name) for name in ("seed", "sample", "prove", "budget")}
    chosen = {"split": request.split, "difficulty": ", ".join(map(str, request.difficulty or ()))}
    settings |= {name: value for name, value in chosen.items() if value}
    limits = {"max_turns": max_turns, "pictures": pictures}
    player = {"target": "an MCP client", "code": {}}
    players = {agent: {world: player | {"options": own} for world, own in options.items()}}
    with Store.draft() as draft:
        for episode in episodes:
            add_entry(draft, episode.task, episode.origin)
        describe_run(draft, options, players, settings={"episodes": 1, **settings, **limits})
        with claim(request.output, draft) if request.output else nullcontext(draft) as store:
            session = Session(store, request.output, agent, episodes, limits)
            try:
                yield session
            finally:
                session.leave()


class Session:
    """Answers tool calls. With several worlds, a tool's name starts with its world's."""

    def __init__(
        self,
        store: Store,
        folder: Path | None,
        agent: str,
        episodes: Sequence[PlannedEpisode],
        limits: dict[str, Any],
    ) -> None:
        self._store, self._folder, self._agent, self._limits = store, folder, agent, limits
        self._total = len(episodes)
        by_world = {episode.task.world: episode for episode in episodes}
        self._prefixes = {world: f"{world}_" * (len(by_world) > 1) for world in by_world}
        self.tools = [NEXT_TASK, RESULTS]
        for world, episode in by_world.items():
            view = view_class(load_world(world))(episode.task, episode.options)
            own = all_tools(view, limits["pictures"])
            self.tools += [tool._replace(name=self._prefixes[world] + tool.name) for tool in own]
        self._running: Conversation | None = None  # of the first of the waiting episodes
        self._resume(episodes)

    def call(self, name: str, arguments: Mapping[str, Any] | None) -> Reply:
        if name == RESULTS.name:
            return Reply(self._results())
        try:
            return self._next_task() if name == NEXT_TASK.name else self._take_turn(name, arguments)
        except (InputError, WorldError) as error:
            if not self._store.about().get("started"):  # it is not about a task
                raise
            self._finish(passed=None, error=str(error))
            return Reply(f"This task cannot be played: {error}\n{self._what_next()}", is_error=True)

    def leave(self) -> None:
        if self._running:
            self._finish(passed=False, error=LEFT)

    def rows(self) -> list[dict[str, Any]]:
        rows = episode_rows(self._store, self._folder or Path())
        return [row if self._folder else row | {"path": None} for row in rows]

    def summary(self) -> str:
        [agent] = summarise(Outcomes.read(self._store)).agents
        score, rate = agent.headline, agent.headline.rate
        counts = f"Passed {rate.passes:,} of {rate.episodes:,}" if rate else "No task counts yet"
        if score.unplayed:
            low, high = score.bounds
            counts += (
                f". With {score.unplayed:,} unplayed, the pass rate is {low:.1%} to {high:.1%}"
            )
        elif rate:
            counts += f": {rate.value:.1%} (95% interval {rate.low:.0%} to {rate.high:.0%})"
        played = agent.on_all.rate.episodes if agent.on_all.rate else 0
        left_out = played - (rate.episodes if rate else 0)
        return f"{counts}." + f" Left out: {plural(left_out, 'impossible task')}." * bool(left_out)

    def _resume(self, episodes: Sequence[PlannedEpisode]) -> None:
        store, agent = self._store, self._agent
        started = store.about().get("started")
        self._waiting = deque(each for each in episodes if each.task.name == started)
        if self._waiting:  # the server was killed, which must not earn a second try
            self._record(passed=False, error=LEFT)
        store.discard_for_retry(agent, errors=False, timeout_s=0)  # just the unplayed ones
        self._waiting += (e for e in episodes if not store.has_episode(e.task.name, agent, 0))
        self._prove_and_report(recorded.proof_jobs(store, [agent]))

    def _next_task(self) -> Reply:
        lines = []
        if self._running:
            self._finish(passed=False, ending=GAVE_UP)
            lines.append("You gave up the last task, which counts as failed.")
        if not self._waiting:
            return Reply("\n".join([*lines, self._what_next()]))
        _, task, seed, _, options = self._waiting[0]
        self._store.describe(started=task.name)  # before the client sees anything of it
        with blaming_the_world(task):
            self._running = Conversation(TextEnv(task, seed, **self._limits, **options), system="")
        lines.append(f"Task {self._total - len(self._waiting) + 1:,} of {self._total:,}.")
        if prefix := self._prefixes[task.world]:
            lines.append(f"Its tools are those whose names start with {prefix}.")
        return Reply("\n".join([*lines, self._running.messages[0]["content"]]))

    def _take_turn(self, name: str, arguments: Mapping[str, Any] | None) -> Reply:
        if self._running is None:
            return Reply(f"No task is running. {self._what_next()}", is_error=True)
        env, messages = self._running.env, self._running.messages
        call = ToolCall(name.removeprefix(self._prefixes[env.task.world]), arguments or {})
        with blaming_the_world(env.task):
            self._running.receive(call_message(call))
        text = next(each["content"] for each in reversed(messages) if each["role"] == "tool")
        if env.done:
            self._finish(passed=env.passed, ending=env.ending)
            text = f"{text}\n{self._what_next()}"
        return Reply(text, text.startswith("Error: "), env.attachment)

    def _finish(self, **result: Any) -> None:
        _, task, seed, instance, options = self._waiting[0]
        self._record(**result)
        is_proved = self._store.has_final_proof(instance)
        self._prove_and_report([] if is_proved else [ProofJob(task, instance, seed, options)])

    def _record(
        self, *, passed: bool | None, ending: Ending | None = None, error: str | None = None
    ) -> None:
        (_, task, seed, instance, options), conversation = self._waiting.popleft(), self._running
        self._running = None
        record = EpisodeRecord(
            entry=task.name,
            agent=self._agent,
            number=0,
            seed=seed,
            instance=instance,
            options=options,
            passed=passed,
            reward=None,
            steps=None,
            actions=None,
            ending=ending,
            error=error,
        )
        if conversation and passed is not None:
            env = conversation.env
            record = replace(
                record,
                reward=None if error else env.total_reward,
                steps=len(env.actions),
                actions=tuple(env.actions),
                transcript=Transcript(conversation.messages, conversation.steps, env.tools),
            )
        with self._store.transaction():
            recorded.add_given_episode(self._store, task.id, record)
            self._store.describe(started="")

    def _prove_and_report(self, jobs: list[ProofJob]) -> None:
        recorded.prove(self._store, jobs, lambda: None, proves=True, workers=1)
        if self._folder and not self._waiting:
            write_report(self._folder)

    def _what_next(self) -> str:
        if self._waiting:
            return f"Call {NEXT_TASK.name}: {plural(len(self._waiting), 'task')} to go."
        return f"All tasks have been played. {self.summary()}"

    def _results(self) -> str:
        rows = self.rows()
        lines = [f"{r['task']} ({r['verdict']}): {r['error'] or r['ending']}" for r in rows]
        skipped = [f"The last {MAX_LISTED} of {len(rows):,}:"] * (len(rows) > MAX_LISTED)
        return "\n".join([*skipped, *lines[-MAX_LISTED:], self.summary()])
