"""A user's agent in a child process, where no hang or crash costs more than an episode."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tiltyard.agents._faults import AgentError
from tiltyard.agents._link import STEPS, SupervisedProcess
from tiltyard.agents._naming import AgentCode
from tiltyard.agents._player import Outcome, Player, Profile, failure
from tiltyard.core._errors import InputError
from tiltyard.core._redaction import hide_arguments
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.runtime._user_files import Bundle


class SupervisedPlayer:
    """A `Player` in a child process, which is started on demand and again after a crash.

    A `cmd:` agent is a child process already, so its `Player` stays in this one.
    """

    def __init__(self, code: AgentCode, timeout_s: float) -> None:
        self._code = code
        self._timeout_s = timeout_s
        self._profile: Profile | None = None
        self._link: SupervisedProcess | None = None
        self._watch = code.watch()
        self._direct = Player(code, timeout_s, watch=self._watch) if code.command else None

    def load(self) -> Profile:
        if self._direct:
            return self._direct.load()
        self._connect()
        assert self._profile is not None
        return self._profile

    def prepare(self, task: Task, options: Options) -> None:
        self._ask("prepare", task, options)
        if not self._direct:  # a program is never known to be ready
            self._watch.mark_start()

    def play(
        self, task: Task, seed: int, options: Options, agent_seed: int | None = None
    ) -> Outcome:
        try:
            outcome: Outcome = self._ask("play", task, seed, options, agent_seed)
        except AgentError as error:
            steps = int(self._link.clock[STEPS]) if self._link else 0
            outcome = failure(error, steps, self._timeout_s)
        if outcome.error and self._code.command:  # a usage message may repeat them
            outcome = replace(
                outcome, error=hide_arguments(outcome.error, self._code.command.words)
            )
        return replace(outcome, data_files=self._watch.take_new())

    def try_a_step(self, task: Task, seed: int, options: Options) -> None:
        self._ask("try_a_step", task, seed, options)

    def changed_data(self, stored: Mapping[str, str]) -> list[str]:
        """Name the files that differ from those with which stored episodes were played."""
        return list(dict.fromkeys(self._watch.changes(stored)))

    def close(self) -> None:
        if self._direct:
            self._direct.close()
        self._disconnect()
        self._watch.close()

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        if link is not None:
            link.close()

    def _ask(self, method: str, *arguments: Any) -> Any:
        if self._direct:
            return getattr(self._direct, method)(*arguments)
        return self._connect().ask(method, *arguments)

    def _connect(self) -> SupervisedProcess:
        if self._link is not None and self._link.is_alive():
            return self._link
        self._disconnect()
        link = SupervisedProcess(Player, self._code, self._timeout_s, start=self._watch.start)
        try:
            profile: Profile = link.ask("load")
            if self._profile is not None and profile.code != self._profile.code:
                raise InputError("an agent's code changed during the run. Restore it to resume.")
        except BaseException:
            link.close()
            raise
        if self._profile is None:  # it may have imported more than its text shows
            self._code = replace(self._code, bundle=self._code.bundle | profile.sources)
        self._link, self._profile = link, replace(profile, sources=Bundle())
        return link
