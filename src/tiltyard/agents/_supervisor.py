"""Setting an agent up, a user's in a child process, where a hang or crash costs one episode."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tiltyard.agents._async_player import AsyncPlayer
from tiltyard.agents._faults import AgentError, AgentTimeoutError, WorldError
from tiltyard.agents._link import STEPS, SupervisedProcess
from tiltyard.agents._naming import EXPERT, AgentCode, locate
from tiltyard.agents._player import EpisodeResult, EpisodeStart, LoadedAgent, Player, failure
from tiltyard.agents._text_players import ModelPlayer, TextPlayer
from tiltyard.core._errors import InputError
from tiltyard.core._redaction import hide_arguments
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.runtime._user_files import Bundle

MAX_LISTED_FILES = 5
SETUP_TASKS = 20  # to find one that the world can play, on which to build the agent
FIT_CHECKS = 6  # an agent that fails only some first steps fits, and gets errors for those


class SupervisedPlayer:
    """A `Player` in a child process, which is started on demand and again after a crash.

    A `cmd:` agent is a child process already, so its `Player` stays in this one.
    """

    batch_size, is_async = 1, False  # `set_up` finds them out

    def __init__(self, code: AgentCode, timeout_s: float) -> None:
        self._code, self._timeout_s = code, timeout_s
        self._loaded: LoadedAgent | None = None
        self._link: SupervisedProcess | None = None
        self._watch = code.watch()
        self._direct = Player(code, timeout_s, watch=self._watch) if code.command else None

    def load(self) -> LoadedAgent:
        if self._direct:
            return self._direct.load()
        self._connect()
        assert self._loaded is not None
        return self._loaded

    def prepare(self, task: Task, options: Options) -> int:
        batch_size: int = self._ask("prepare", task, options)
        self.is_async = not self._direct and self._ask("can_interleave")
        return batch_size

    def play(
        self, task: Task, seed: int, options: Options, agent_seed: int | None = None
    ) -> EpisodeResult:
        try:
            result: EpisodeResult = self._ask("play", task, seed, options, agent_seed)
        except AgentError as error:
            steps = int(self._link.clock[STEPS]) if self._link else 0
            result = failure(error, steps, self._timeout_s)
        if result.error and self._code.command:  # a usage message may repeat them
            result = replace(result, error=hide_arguments(result.error, self._code.command.words))
        return replace(result, data_files=self._watch.take_new())

    def play_batch(self, starts: Sequence[EpisodeStart], options: Options) -> list[EpisodeResult]:
        results = self._ask("play_batch", starts, options)
        data_files = self._watch.take_new()  # for each, as only some may be stored
        return [replace(result, data_files=data_files) for result in results]

    def interleave(
        self, starts: Mapping[int, EpisodeStart], options: Options
    ) -> dict[int, EpisodeResult | WorldError]:
        """See `AsyncPlayer.interleave`. After an AgentError, no episode is under way."""
        results = self._ask("interleave", starts, options)
        data_files = self._watch.take_new()
        return {
            key: one if isinstance(one, WorldError) else replace(one, data_files=data_files)
            for key, one in results.items()
        }

    def try_a_step(self, task: Task, seed: int, options: Options) -> None:
        self._ask("try_a_step", task, seed, options)

    def data_changes(self, name: str, stored: Mapping[str, str]) -> list[str]:
        """Name, for `refuse`, the files that are not those of the agent's stored episodes.

        `stored` joins their `data_files`. A file that it reads now, and did not then, counts too.
        """
        changed = list(dict.fromkeys(self._watch.changes(stored, with_new=True)))[:MAX_LISTED_FILES]
        return [f"agent {name}: a file that it reads has changed ({path})" for path in changed]

    def reads_its_own_files(self, stored: Mapping[str, str]) -> bool:
        """Tell whether it has read a file that it wrote for the stored episodes."""
        return self._watch.reads_written(stored)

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
        link = SupervisedProcess(AsyncPlayer, self._code, self._timeout_s, start=self._watch.start)
        try:
            loaded: LoadedAgent = link.ask("load")
            if self._loaded is not None and loaded.code != self._loaded.code:
                raise InputError("an agent's code changed during the run. Restore it to resume.")
        except BaseException:
            link.close()
            raise
        if self._loaded is None:  # it may have imported more than its text shows
            self._code = replace(self._code, bundle=self._code.bundle | loaded.sources)
        self._link, self._loaded = link, replace(loaded, sources=Bundle())
        return link


AnyPlayer: TypeAlias = Player | SupervisedPlayer | TextPlayer


class MisfitError(InputError):
    """An agent starts, but cannot play in this world."""


class Setup(NamedTuple):
    player: AnyPlayer  # for the caller to close
    options: Options  # those that were given, under the agent's own
    facts: dict[str, Any]  # what must be the same for work to be resumed


def set_up(
    name: str,
    agent: Any,
    world: str,
    tasks: Iterable[Task],
    *,
    env: Options,
    timeout_s: float,
    base: Path | None = None,
) -> Setup:
    """Find and load an agent, and build it on the first of the tasks that can be played."""
    env = load_world(world).read_options(env)  # first, so that the agent is not blamed for them
    code = locate(agent, world, base=base)
    player = _player_of(code, world, timeout_s)
    try:
        options, hashes = _load_and_build(player, world, env, tasks)
    except BaseException as error:
        player.close()
        if isinstance(error, AgentError):
            raise InputError(f"the agent {name} cannot start: it {error}") from None
        raise
    return Setup(player, options, {"target": code.target, "code": hashes, "options": options})


def check_fit(name: str, player: AnyPlayer, tasks: Iterable[Task], options: Options) -> None:
    """Refuse an agent that cannot make a valid first move on any of these tasks."""
    causes = []
    with closing(player):  # so that the check leaves no trace in the agent's memory
        for seed, task in enumerate(tasks):
            try:
                player.try_a_step(task, seed, options)
                return
            except (InputError, WorldError):
                continue  # the task's own episodes will say why
            except AgentError as fault:
                if isinstance(fault, AgentTimeoutError):
                    return  # that says nothing about fit, and is costly to repeat
                move = f"asked for a first move, it {str(fault).rstrip('.')}."
                causes.append(f"the agent {name} does not fit the {task.world} world: {move}")
    if causes:
        raise MisfitError(causes[0])


def _player_of(code: AgentCode, world: str, timeout_s: float) -> AnyPlayer:
    if code.model:
        return ModelPlayer(world, code.model, timeout_s)
    if code.target == EXPERT:
        return TextPlayer(world)
    return (Player if code.is_built_in else SupervisedPlayer)(code, timeout_s)


def _load_and_build(
    player: AnyPlayer, world: str, env: Options, tasks: Iterable[Task]
) -> tuple[Options, dict[str, str]]:
    """Return the options that the agent plays under, and its code's hashes."""
    loaded = player.load()
    try:
        options = load_world(world).read_options({**env, **loaded.env_options})
    except InputError as error:
        raise AgentError(f"has env_options that do not fit: {error}") from None
    for task in islice(tasks, SETUP_TASKS):
        try:
            player.batch_size = player.prepare(task, options)
            break
        except (InputError, WorldError):
            continue  # the task's own episodes will say why
    return options, loaded.code
