"""A user's agent in a child process, where no hang or crash costs more than an episode."""

from typing import cast

from tiltyard.core._errors import InputError
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._agents import AgentCode
from tiltyard.evaluation._faults import AgentError
from tiltyard.evaluation._link import Link
from tiltyard.evaluation._player import Outcome, Player, Profile, failure


class SupervisedPlayer:
    """A `Player` in a child process, which is started on demand and again after a crash."""

    def __init__(self, code: AgentCode, timeout_s: float) -> None:
        self._code = code
        self._timeout_s = timeout_s
        self._profile: Profile | None = None
        self._link: Link | None = None

    def load(self) -> Profile:
        self._connect()
        assert self._profile is not None
        return self._profile

    def prepare(self, task: Task, options: Options) -> None:
        self._connect().ask("prepare", task, options)

    def play(self, task: Task, seed: int, options: Options) -> Outcome:
        try:
            return cast(Outcome, self._connect().ask("play", task, seed, options))
        except AgentError as error:
            return failure(error)

    def close(self) -> None:
        link, self._link = self._link, None
        if link is not None:
            link.close()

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
        self._link, self._profile = link, profile
        return link
