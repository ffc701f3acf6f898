"""What a world promises. Each function's name and docstring are shown when it is broken."""

import json
import math
import pickle
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count, cycle, islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector.utils import batch_space, iterate

from tiltyard.agents._adapters import build_agent, declared_options, read_action
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._family import Family
from tiltyard.core._picture import render
from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import PASSED, Action, Ending, Task, Verdict
from tiltyard.core._world import Auditable, Batched, HasFamilies, Options, SolvesFromStates, World

Env = gymnasium.Env[Any, Any]

COMPARED_STEPS = 200  # of an episode; the observations of a long one would fill the memory


class UnmetError(Exception):
    """Finishes the sentence "On this task, ..."."""

    place = ""  # in place of the task's name


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise UnmetError(otherwise)


def are_alike(first: Any, second: Any) -> bool:
    return bool(data_equivalence(first, second, exact=True))


class Rollout(NamedTuple):
    actions: list[Action]
    results: list[tuple[Any, ...]]  # of `reset`, and of the first steps
    last_info: dict[str, Any] | None  # if it ended

    @property
    def passed(self) -> bool:
        return bool(self.last_info and self.last_info.get("passed"))


@dataclass(frozen=True)
class Case:
    world: World
    task: Task
    other: Task  # another one, if there is
    seed: int
    options: Options
    max_steps: int

    def make_env(self, task: Task | None = None) -> "closing[Env]":
        return closing(self.world.make_env(task or self.task, self.options))

    @cached_property
    def verdict(self) -> Verdict:
        return self.world.solve(self.task, self.seed, self.options)

    @cached_property
    def random_rollout(self) -> Rollout:
        """An episode of random actions."""
        with self.make_env() as env:
            return self.play(env, islice(self._random_actions(env), self.max_steps))

    @property
    def actions(self) -> list[Action]:
        """The start of the solution, or else of the random episode."""
        return list(self.verdict.solution or self.random_rollout.actions)[:COMPARED_STEPS]

    def play(self, env: Env, actions: Iterable[Action], seed: int | None = None) -> Rollout:
        """Play from the start, until the episode or the actions end."""
        start = env.reset(seed=self.seed if seed is None else seed, options={"task": self.task})
        taken, results = [], [deepcopy(start)]
        for action in actions:
            taken.append(action)
            result = env.step(action)
            if len(taken) <= COMPARED_STEPS:
                results.append(deepcopy(result))  # type: ignore[arg-type]
            if result[2] or result[3]:
                return Rollout(taken, results, result[4])
        return Rollout(taken, results, None)

    def _random_actions(self, env: Env) -> Iterator[Action]:
        space = deepcopy(env.action_space)
        space.seed(self.seed)
        return (read_action(space.sample(), space) for _ in count())


OTHER_SEEDS = 3
DRAWN_DIFFICULTIES = (1, 2, 10)
RANDOM_PREFIXES = 3, 20  # actions
STATE_BUDGET = 5_000
NOT_TASKS = ("", "[1, 2", "- 1\n- [2]\n", "42")


def files(case: Case) -> None:
    """A written task is known as its world's and reads back with its id, also once pickled."""
    world, task = case.world, case.task
    source = Source(world.write(task), Path(f"copy{world.suffixes[0]}"))
    is_named = source.path.suffix in STRUCTURED_SUFFIXES and "world" in top_keys(source)
    require(is_named or world.recognises(source), "the file has no key `world` and is unrecognised")
    found = [(copy.world, copy.id) for copy in world.read(source)]
    require(found == [(world.name, task.id)], f"{(world.name, task.id)} reads back as {found}")
    require(world.write(pickle.loads(pickle.dumps(task))) == source.text, "pickling changes it")
    is_other = world.write(case.other) != source.text
    if is_other and case.other.id == task.id:  # which is right only if they play alike
        with case.make_env() as env:
            ours = case.play(env, case.actions)
            theirs = replace(case, task=case.other).play(env, case.actions)
        require(ours.passed == theirs.passed, f"its id is also that of {case.other.name}")


def bad_files(case: Case) -> None:
    """`read` refuses what is not a task with an InputError."""
    for text in NOT_TASKS:
        try:
            case.world.read(Source(text, Path(f"bad{case.world.suffixes[0]}")))
        except InputError:
            continue
        require(text, "an empty file is read as a task")  # the others may be some world's tasks


def options(case: Case) -> None:
    """Options are JSON data that `read_options` leaves as they are, and it refuses unknown ones."""
    read_options, stored = case.world.read_options, json.loads(json.dumps(dict(case.options)))
    require(read_options(stored) == case.options, f"{stored} change when they are read again")
    try:
        read_options({"no_such_option": 1})
    except InputError:
        return
    raise UnmetError("no_such_option=1 is accepted")


def environment(case: Case) -> None:
    """The environment passes Gymnasium's `check_env`, with the same spaces for every task."""
    with case.make_env() as env, case.make_env(case.other) as other:
        with warnings.catch_warnings(action="ignore"):
            check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
        for name in "observation_space", "action_space":
            is_same = getattr(env, name) == getattr(other, name)
            require(is_same, f"the {name} is not that of {case.other.name}")
        seen = (result[0] for result in case.play(env, case.actions).results)
        require(all(map(env.observation_space.contains, seen)), "an observation leaves its space")


def endings(case: Case) -> None:
    """An episode starts with the task's `labels` in `info`, and ends with `passed` in it."""
    last = case.random_rollout.last_info
    require(last is not None, f"a random episode still runs after {case.max_steps:,} steps")
    require("passed" in (last or {}), "the last `info` has no `passed`")
    labelled = replace(case.task, labels={"label": "value"})
    with case.make_env(labelled) as env:
        _, info = env.reset(seed=case.seed)
    require(info.get("labels") == labelled.labels, "the first `info` lacks the task's `labels`")


def ending_words(case: Case) -> None:
    """A failure's `ending` is words or an `Ending`, and the same in any slot of a simulator."""
    rollout = case.random_rollout
    if rollout.last_info is None or rollout.passed:
        return
    said = rollout.last_info.get("ending")
    require(isinstance(said, str | Ending | None), f"the `ending` is {said!r:.80}")
    require(str(said) != str(PASSED), "a failed episode ends as `passed`")
    if isinstance(case.world, Batched):
        with closing(case.world.make_sim(2, case.options)) as sim:
            for slot, task in enumerate((case.other, case.task)):
                sim.load(slot, task, case.seed)
            for action in rollout.actions:
                sim.step(sim.stack_actions([sim.plain_action(action)] * 2))
            own = sim.ending(1)
        require(isinstance(own, Ending | None), f"`ending` gives {own!r:.80}")
        require(own is None or str(own) == str(said), f"a slot ends as {own}, and not as {said}")


def repeatability(case: Case) -> None:
    """The same task, seed and actions give the same episode, whatever was played before."""
    with case.make_env() as fresh, case.make_env(case.other) as used:
        replace(case, task=case.other).play(used, case.random_rollout.actions[:20], case.seed + 1)
        first, second = (case.play(env, case.actions) for env in (fresh, used))
    require(are_alike(first.results, second.results), "a used environment plays differently")


def copied_states(case: Case) -> None:
    """After `set_state`, another environment goes on as the one that gave `get_state` does."""
    actions = case.actions
    with case.make_env() as env, case.make_env(case.other) as other:
        case.play(env, actions[: len(actions) // 2])
        ours: Any = env.unwrapped
        theirs: Any = other.unwrapped
        state = ours.get_state()
        expected = [deepcopy(ours.step(action)) for action in actions[len(actions) // 2 :]]
        for target, copy in (theirs, pickle.loads(pickle.dumps(state))), (ours, state):
            target.set_state(copy)
            found = [deepcopy(target.step(action)) for action in actions[len(actions) // 2 :]]
            require(are_alike(found, expected), "the episode goes on differently from the copy")


def batches(case: Case) -> None:
    """A simulator's slot plays as one environment does, whatever the others do, also if moved."""
    if not isinstance(case.world, Batched):
        return
    with case.make_env() as env:
        _, *expected = case.play(env, case.actions).results
    with closing(case.world.make_sim(3, case.options)) as sim:
        for slot, task in enumerate((case.other, case.task, case.other)):
            sim.load(slot, task, case.seed + abs(slot - 1))
        slot, others = 1, cycle(case.random_rollout.actions)
        for number, (action, wanted) in enumerate(zip(case.actions, expected, strict=False)):
            if number == len(expected) // 2:
                sim.set_state(2, pickle.loads(pickle.dumps(sim.get_state(1))))
                sim.load(1, case.other, case.seed)
                slot = 2
            actions = [action if each == slot else next(others) for each in range(3)]
            steps = sim.step(sim.stack_actions([sim.plain_action(each) for each in actions]))
            seen = sim.observe_slot(slot)
            found = seen, *(column[slot].item() for column in steps[:3])
            require(are_alike(found, wanted[:4]), f"slot {slot} differs at step {number + 1}")
            row = list(iterate(batch_space(sim.observation_space, 3), sim.observe()))[slot]
            require(are_alike(row, seen), "`observe` and `observe_slot` disagree")


def verdicts(case: Case) -> None:
    """A verdict has a reason, has a solution just if it is `solvable`, and is always the same."""
    verdict = case.verdict
    require(verdict.kind in ("solvable", "impossible", "unknown"), f"its kind is {verdict.kind!r}")
    require(verdict.reason, "it has no reason")
    is_solvable = verdict.kind == "solvable"
    require(
        is_solvable == (verdict.solution is not None), f"{verdict.kind} does not fit `solution`"
    )
    require(case.world.solve(case.task, case.seed, case.options) == verdict, "a second differs")


def solutions(case: Case) -> None:
    """A solution is JSON data, and ends in a pass at its last action."""
    if (solution := case.verdict.solution) is not None:
        with case.make_env() as env:
            episode = case.play(env, json.loads(json.dumps(solution)))
        require(episode.passed, f"the solution does not pass, after step {len(episode.actions)}")
        require(len(episode.actions) == len(solution), "the solution goes on after the pass")


def impossibility(case: Case) -> None:
    """`impossible` is said of no task that can be passed. Running out of budget is `unknown`."""
    if case.verdict.kind == "impossible":
        require(not case.random_rollout.passed, "random actions pass, though it is `impossible`")
    elif case.verdict.kind == "solvable":
        hurried = case.world.solve(case.task, case.seed, case.options, 1)
        require(hurried.kind != "impossible", "a budget of 1 turns `solvable` into `impossible`")


def solving_from_states(case: Case) -> None:
    """`solve_from` goes on to a pass, and says `impossible` only where there is none."""
    world = case.world
    if not isinstance(world, SolvesFromStates):
        return
    solve_from = partial(world.solve_from, case.task, case.seed, case.options)
    kind = solve_from(()).kind
    require(kind == case.verdict.kind, f"the start is {kind}, but {case.verdict.kind} to `solve`")
    solved, rollout = case.verdict.solution or (), case.random_rollout
    winnable = [solved[:taken] for taken in (len(solved) // 2, len(solved) - 1) if taken > 0]
    for prefix in [*winnable, *(rollout.actions[:taken] for taken in RANDOM_PREFIXES)]:
        verdict, after = solve_from(prefix, STATE_BUDGET), f"after {len(prefix)} actions"
        if verdict.kind == "solvable":
            actions = [*prefix, *json.loads(json.dumps(verdict.solution))]
            with case.make_env() as env:
                episode = case.play(env, actions)
            is_pass = episode.passed and len(episode.actions) == len(actions)
            require(is_pass, f"the solution {after} does not pass at its last action")
        if verdict.kind == "solvable" or prefix in winnable:
            kinds = verdict.kind, solve_from(prefix, 1).kind
            require("impossible" not in kinds, f"{after} it says `impossible`, yet a pass follows")
    if rollout.last_info is not None:
        kind = solve_from(rollout.actions, STATE_BUDGET).kind
        wanted = "solvable" if rollout.passed else "impossible"
        require(kind == wanted, f"after an episode's last action it says {kind}, not {wanted}")


def instances(case: Case) -> None:
    """Episodes share an `instance_key` only if the same actions give the same result in them."""
    world, task = case.world, case.task
    key = world.instance_key(task, case.seed, case.options)
    rivals = [replace(case, seed=case.seed + 1 + number) for number in range(OTHER_SEEDS)]
    for rival in [*rivals, replace(case, task=case.other)]:
        if world.instance_key(rival.task, rival.seed, case.options) == key:
            with case.make_env() as env:
                episodes = [each.play(env, case.actions) for each in (case, rival)]
            ours, theirs = ([e.passed, *(step[1:4] for step in e.results[1:])] for e in episodes)
            require(ours == theirs, f"{rival.task.name} with seed {rival.seed} has the same key")


def drawings(case: Case) -> None:
    """A drawing has a frame for the start and for each action, and shows something."""
    actions = case.actions
    drawing = case.world.draw(case.task, case.seed, case.options, actions, case.verdict)
    frames = drawing.frame_count
    require(frames == len(actions) + 1, f"{len(actions)} actions give {frames} frames")
    for frame in 0, len(actions):
        require(render(drawing, frame=frame).getcolors(1) is None, f"frame {frame} is blank")


def descriptions(case: Case) -> None:
    """`features` gives finite numbers by name, and `lint` a list of Problems."""
    for name, value in case.world.features(case.task, case.seed).items():
        is_number = isinstance(value, Real) and math.isfinite(value)
        require(isinstance(name, str) and is_number, f"the feature {name!r} is {value!r}")
    problems = case.world.lint(case.task, case.seed, case.options)
    require(all(isinstance(each, Problem) for each in problems), f"`lint` gives {problems!r:.80}")


def ablations(case: Case) -> None:
    """Each ablation has a name and an `instance_key` of its own, and its solution replays."""
    world = case.world
    if not isinstance(world, Auditable):
        return
    found = world.ablations(case.task, case.seed, case.options)
    names = [ablation.what for ablation in found]
    require(_are_names(names), f"the ablations are named {names}")
    key = world.instance_key(case.task, case.seed, case.options)
    for what, task, changed, _ in found:
        try:
            is_other = world.instance_key(task, case.seed, changed) != key
            require(is_other, "the `instance_key` stays the same")
            for promise in options, solutions, impossibility:
                promise(replace(case, task=task, options=changed))
        except UnmetError as error:
            raise UnmetError(f"without {what}, {error}") from None


def audits(case: Case) -> None:
    """`touched` names each thing once, and each of the `trivial_agents` gives valid actions."""
    world = case.world
    if not isinstance(world, Auditable):
        return
    touched = world.touched(case.task, case.seed, case.options, case.actions)
    require(_are_names(touched), f"`touched` gives {touched!r:.80}")
    for kind in world.trivial_agents(case.task, case.options).values():
        sensing = replace(
            case, options=world.read_options({**case.options, **declared_options(kind)})
        )
        with sensing.make_env() as env:
            agent = build_agent(kind, env.observation_space, env.action_space)
            agent.reset(case.seed)
            seen, _ = env.reset(seed=case.seed)
            for _ in range(COMPARED_STEPS):
                seen, _, *ended, _ = env.step(read_action(agent.act(seen), env.action_space))
                if any(ended):
                    break


def _are_names(names: list[str]) -> bool:
    return all(name and isinstance(name, str) for name in names) and len({*names}) == len(names)


def families(case: Case) -> None:
    """A family's task is fixed by its seed, solvable, and impossible without what it `needs`."""
    world = case.world
    for family in world.families() if isinstance(world, HasFamilies) else ():
        for difficulty in DRAWN_DIFFICULTIES:
            try:
                _check_draw(replace(case, options=world.read_options({})), family, difficulty)
            except Exception as error:
                cause = (
                    "" if isinstance(error, UnmetError) else f"{type(error).__name__} was raised: "
                )
                unmet = UnmetError(f"{cause}{error}")
                unmet.place = f"{family.name} at difficulty {difficulty}"
                raise unmet from error


def _check_draw(case: Case, family: Family, difficulty: int) -> None:
    world, seed, task = case.world, case.seed, family.draw(difficulty, case.seed)
    require(family.world == world.name, f"its name does not start with `{world.name}:`")
    require(family.draw(difficulty, seed).id == task.id, "one seed gives two tasks")
    drawn = replace(case, task=task, other=task)
    require(drawn.verdict.kind == "solvable", f"the task is {drawn.verdict.kind}")
    files(drawn)
    solutions(drawn)
    found = world.ablations(task, seed, case.options) if isinstance(world, Auditable) else []
    by_name = {ablation.what: ablation for ablation in found}
    for what in family.needs if difficulty > 1 else ():
        require(what in by_name, f"it needs {what}, and no ablation has that name")
        kind = world.solve(by_name[what].task, seed, by_name[what].options).kind
        require(kind == "impossible", f"the task is {kind} without {what}")


BASIC_PROMISES = (
    *(files, bad_files, options, environment, endings, ending_words, repeatability),
    *(copied_states, solving_from_states),
    *(batches, verdicts, solutions, impossibility, instances, drawings, descriptions),
    *(ablations, audits, families),
)
WORLD_PROMISES = (families,)  # they do not depend on the given tasks, so one case is enough
