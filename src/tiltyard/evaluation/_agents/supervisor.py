"""A user's agent in a child process, where no hang or crash costs more than an episode."""

from dataclasses import replace
from typing import Any, cast

from tiltyard.core._bundle import Bundle
from tiltyard.core._errors import InputError
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._agents.link import Link
from tiltyard.evaluation._agents.naming import AgentCode
from tiltyard.evaluation._agents.player import Outcome, Player, Profile, failure
from tiltyard.evaluation._faults import AgentError


class SupervisedPlayer:
    """A `Player` in a child process, which is started on demand and again after a crash.

    A `cmd:` agent is a child process already, so its `Player` stays in this one.
    """

    def __init__(self, code: AgentCode, timeout_s: float) -> None:
        self._code = code
        self._timeout_s = timeout_s
        self._profile: Profile | None = None
        self._link: Link | None = None
        self._direct = Player(code, timeout_s) if code.command else None

    def load(self) -> Profile:
        if self._direct:
            return self._direct.load()
        self._connect()
        assert self._profile is not None
        return self._profile

    def prepare(self, task: Task, options: Options) -> None:
        self._ask("prepare", task, options)

    def play(self, task: Task, seed: int, options: Options) -> Outcome:
        try:
            return cast(Outcome, self._ask("play", task, seed, options))
        except AgentError as error:
            return failure(error)

    def try_a_step(self, task: Task, seed: int, options: Options) -> None:
        self._ask("try_a_step", task, seed, options)

    def close(self) -> None:
        if self._direct:
            self._direct.close()
        link, self._link = self._link, None
        if link is not None:
            link.close()

    def _ask(self, method: str, *arguments: Any) -> Any:
        if self._direct:
            return getattr(self._direct, method)(*arguments)
        return self._connect().ask(method, *arguments)

    def _connect(self) -> Link:
        if self._link is not None and self._link.is_alive():
            return self._link
        self.close()
        link = Link(Player, self._code, self._timeout_s)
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
