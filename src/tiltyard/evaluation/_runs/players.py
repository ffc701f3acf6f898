"""Who plays which suite under which options, found out by trying each agent in each world."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from tiltyard.agents._naming import locate
from tiltyard.agents._supervisor import FIT_CHECKS, AnyPlayer, MisfitError, check_fit, set_up
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._fields import NOWHERE, collecting
from tiltyard.core._registry import load_world, world_names
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.study import Entrant, Env, Study, Suite
from tiltyard.evaluation._store.store import Store


class Assignment(NamedTuple):
    """An agent that plays the tasks that a suite has of one world."""

    agent: str
    setup: str  # the world's name, and the suite's if the agent plays it under other options too
    options: Options


_Attempt: TypeAlias = tuple[Options, Assignment | None]


class RunPlayers:
    """The players of a study. What is wrong with any of them is added to `problems`."""

    def __init__(self, study: Study, draft: Store, problems: list[Problem]) -> None:
        self.by_setup: dict[tuple[str, str], AnyPlayer] = {}  # by agent and setup
        self.facts: dict[str, dict[str, Any]] = defaultdict(dict)  # by agent, then setup
        self.assignments: dict[tuple[str, str], list[Assignment]] = {}  # by suite and world
        self.env: dict[str, Options] = {}  # by world: the options of its first suite
        self._study, self._draft, self._problems = study, draft, problems
        self._options: dict[tuple[str, str], Options] = {}  # by suite and world
        self._tried: dict[tuple[str, str], list[_Attempt]] = defaultdict(list)  # by agent, world
        self._failures: dict[str, dict[str, InputError]] = defaultdict(dict)  # by agent and world

    def fill(self, suites: Sequence[tuple[Suite, Sequence[str]]]) -> None:
        """Set up the agents for these suites, each given with the worlds of its tasks."""
        is_sound = not self._problems  # or else what seems to be lacking may only be misspelt
        for suite, worlds in suites:
            for world in worlds:
                options = self._options[suite.name, world] = self._read(world, {}, suite.env)
                self.env.setdefault(world, options)
                agents = [agent for agent in self._study.agents if agent.plays(suite.name, world)]
                assignments = [self._assign(agent, suite, world, options) for agent in agents]
                self.assignments[suite.name, world] = list(filter(None, assignments))
                if is_sound and not agents:
                    cause = f"no agent plays the {world} tasks of {suite.name}."
                    fix = f"Add one, or add {world} to the `worlds` of one."
                    self._problems.append(Problem(f"{cause} {fix}", *suite.place))
        for agent in self._study.agents:
            self._report(agent)
            if is_sound and not any(agent.plays(*key) for key in self.assignments):
                fix = f"Its suites must hold tasks of its `worlds`; here: {', '.join(self.env)}."
                self._problems.append(Problem(f"{agent.name} plays no task. {fix}", *agent.place))

    def describe(self, suite: Suite) -> dict[str, Any]:
        """Return, for each of a suite's worlds, who plays and the options that were changed."""
        facts = {}
        for (name, world), options in self._options.items():
            if name == suite.name:
                defaults = load_world(world).read_options({})
                env = {key: value for key, value in options.items() if value != defaults.get(key)}
                agents = [assignment.agent for assignment in self.assignments[name, world]]
                facts[world] = {"agents": agents, "env": env}
        return facts

    def close(self) -> None:
        for player in self.by_setup.values():
            player.close()

    def _read(self, world: str, options: Options, layers: Iterable[Env]) -> Options:
        read_options = load_world(world).read_options
        for env in layers:
            try:
                options = read_options({**options, **env.values})
            except InputError as error:
                # One by one, so that each bad option is named, with its line.
                found: list[Problem] = []
                for key, value in env.values.items():
                    with collecting(found, env.places.get(key, NOWHERE)):
                        options = read_options({**options, key: value})
                self._problems += found or error.problems
        return read_options(options)

    def _assign(
        self, agent: Entrant, suite: Suite, world: str, shared: Options
    ) -> Assignment | None:
        """Suites whose options agree share a player. Return None if the agent cannot play."""
        env, tried = self._read(world, shared, [agent.env]), self._tried[agent.name, world]
        for known, assignment in tried:
            if known == env:
                return assignment
        setup = f"{world} ({suite.name})" if tried else world
        try:
            assignment = self._set_up(agent, setup, world, env)
        except InputError as error:
            self._failures[agent.name][world], assignment = error, None
        tried.append((env, assignment))
        return assignment

    def _set_up(self, agent: Entrant, setup: str, world: str, env: Options) -> Assignment:
        draft, timeout_s = self._draft, self._study.request.timeout
        tasks = (draft.task(entry.task_id) for entry in draft.entries() if entry.world == world)
        player, options, facts = set_up(
            agent.name, agent.agent, world, tasks, env=env, timeout_s=timeout_s, base=agent.base
        )
        self.by_setup[agent.name, setup], self.facts[agent.name][setup] = player, facts
        if self._study.path:
            ids = [entry.task_id for entry in draft.entries() if entry.world == world]
            spread = (ids[n * len(ids) // FIT_CHECKS] for n in range(FIT_CHECKS))
            check_fit(agent.name, player, map(draft.task, spread), options)
        return Assignment(agent.name, setup, options)

    def _report(self, agent: Entrant) -> None:
        """Tell why an agent cannot play, and how to keep it to the worlds in which it can."""
        failures = self._failures[agent.name]
        worlds = [world for name, world in self._tried if name == agent.name]
        if not worlds:  # its suites could not be read, which should not hide a missing file
            with collecting(self._problems, agent.place):
                _locate_anywhere(agent)
        fitting = ", ".join(world for world in worlds if world not in failures)
        for world, error in failures.items():
            fix = ""
            if fitting:
                where = "" if agent.place.path else "name it in a study and "
                fix = f"To keep {agent.name} out of {world}, {where}give it `worlds: [{fitting}]`."
            elif isinstance(error, MisfitError):
                fix = "Fix it, or give it suites and `worlds` that it was made for."
            with collecting(self._problems, agent.place, fix):
                raise error


def _locate_anywhere(agent: Entrant) -> None:
    errors = []
    for world in agent.worlds or world_names():
        try:
            locate(agent.agent, world, base=agent.base)
            return
        except InputError as error:
            errors.append(error)
    raise errors[0]
