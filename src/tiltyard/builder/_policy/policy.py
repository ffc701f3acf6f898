"""The shipped policies in NumPy, the builder that plays a policy, and its evaluation."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from tiltyard.builder._policy import observations
from tiltyard.builder._policy.moves import MOVES, to_actions
from tiltyard.builder._policy.observations import SUBTASK, Floats, Observation
from tiltyard.builder._policy.stances import COSTS, find_stances
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._weights import load_arrays
from tiltyard.worlds.voxel._grid import AIR, GROUND, Grid, empty_grid, grid_index
from tiltyard.worlds.voxel._rules.commands import NOTHING, WALKING
from tiltyard.worlds.voxel._rules.navigation import ROUTES, find_routes, is_cut_off
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import POSE, START_POSE, WORLD, new_world, poses
from tiltyard.worlds.voxel._score import score
from tiltyard.worlds.voxel._subtasks import REMOVE, SWEEPS, Subtask, plan_subtasks

POLICY_KIND = "voxel policy"
SHIPPED_POLICIES = {
    "appo": Path(__file__).with_name("policy.npz"),
    "unaided": Path(__file__).with_name("unaided.npz"),
}

DENSE_LAYERS = {  # of the networks that play in NumPy
    "local": ("encoder.first", "encoder.second", "head"),
    "unaided": ("encoder.first", "encoder.second", "encoder.third", "head"),
}
MAX_FAILURES = 25  # in one build
_PATIENCE = 60  # steps, after which the policy may be going round in circles
_MIN_P = 0.05  # of the likeliest move's probability, below which a move is never sampled

# `lost` is a fall to somewhere with no way back to the subtask's spot or, for an unaided policy, to
# any spot that the edit can be made from.
SubtaskOutcome: TypeAlias = Literal["done", "wrong", "late", "lost"]


class SubtaskPolicy(Protocol):
    network: str  # which observation it takes

    def logits(self, observation: Observation, *, is_first: bool) -> Floats:
        """Score one builder's moves. `is_first` marks a subtask's first step."""


class DensePolicy:
    """Dense layers on the features, with no memory."""

    def __init__(self, network: str, arrays: Mapping[str, Floats]) -> None:
        self.network, names = network, DENSE_LAYERS[network]
        self._layers = [(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in names]

    def logits(self, observation: Observation, *, is_first: bool) -> Floats:
        seen = {name: rows[0] for name, rows in observation.items()}
        outputs = seen.pop("outputs", slice(MOVES))
        values: Floats = np.concatenate([*seen.values()])
        for weight, bias in self._layers[:-1]:
            values = np.maximum(weight @ values + bias, 0)
        weight, bias = self._layers[-1]
        return np.asarray((weight @ values + bias)[outputs])


def load_dense_policy(path: Path) -> DensePolicy:
    """Read a `local` or an `unaided` policy. `appo/networks.py` reads the others too."""
    arrays, about = load_arrays(path, POLICY_KIND)
    if (network := str(about.get("network"))) not in DENSE_LAYERS:
        cause = f"this holds the {network} network, which needs PyTorch to play."
        raise InputError(Problem(f"{cause} Name a policy of the local or unaided network.", path))
    blank = np.zeros(1, WORLD), np.zeros(1, SUBTASK), np.zeros(1, np.float32)
    observation = observations.observe_subtasks(network, *blank)
    try:
        policy = DensePolicy(network, arrays)
        logits = policy.logits(observation, is_first=True)
        if logits.shape == (MOVES,) and np.isfinite(logits).all():
            return policy
    except (KeyError, ValueError, TypeError, IndexError):
        pass
    raise mismatch_error(path)


def mismatch_error(path: Path) -> InputError:
    return InputError(Problem("these weights do not fit their network. Train them again.", path))


@cache
def shipped_policy(name: str = "appo") -> DensePolicy:
    return load_dense_policy(SHIPPED_POLICIES[name])


class SubtaskResult(NamedTuple):
    subtask: Subtask
    outcome: SubtaskOutcome
    steps: int


class PolicyBuilder:
    """Builds with the discrete walking actions, in an environment with `select_and_place`.

    It reads the observations `agentPos`, `grid` and `inventory`. After a subtask fails, it plans
    afresh from the world as it then is, which also undoes a wrong edit.
    """

    def __init__(self, policy: SubtaskPolicy | None = None) -> None:
        self._policy = policy or shipped_policy()
        self._worlds, self._routes = np.zeros(1, WORLD), np.zeros(1, ROUTES)
        self.reset(empty_grid())

    def reset(self, goal: Grid, seed: int = 0) -> None:
        self.results: list[SubtaskResult] = []
        self.is_done = False  # once it has nothing more to do, or has given up
        self._target = goal.astype(np.int8)
        self._random = np.random.default_rng(seed)
        self._subtasks: deque[Subtask] = deque()
        self._failed: list[Subtask] = []
        self._steps = 0

    def act(self, observation: Mapping[str, Any]) -> int:
        if self.is_done:
            return NOTHING
        world = self._worlds[0]
        grid_before, y_before = world["grid"].copy(), world["y"]
        world["grid"], world["inventory"] = observation["grid"], observation["inventory"]
        for name, value in zip(POSE, observation["agentPos"], strict=True):
            world[name] = value
        rise = world["y"] - y_before
        if not self._subtasks:
            rise = 0.0
            self._plan()
            self._open_subtask()
        elif outcome := self._outcome(grid_before, is_standing=rise == 0):
            self._close_subtask(outcome)
        if self.is_done:
            return NOTHING
        rises = np.array([rise], np.float32)
        seen = observations.observe_subtasks(self._policy.network, self._worlds, self._rows, rises)
        logits = self._policy.logits(seen, is_first=self._steps == 0)
        self._steps += 1
        return int(to_actions(np.array([self._sample(logits)]), self._rows["colour"])[0])

    def _plan(self) -> None:
        world = self._worlds[0]
        task = world["grid"].copy(), self._target, [world[name] for name in POSE]
        # Another spot means nothing to an unaided policy, but another order of columns may.
        first = len(self._failed) % len(SWEEPS) if self._policy.network == "unaided" else 0
        plan = plan_subtasks(*task, avoid=self._failed, sweeps=SWEEPS[first:] + SWEEPS[:first])
        if self._failed and not plan.is_complete:
            plan = plan_subtasks(*task)
        self._subtasks = deque(plan.subtasks)

    def _open_subtask(self) -> None:
        self.is_done, self._steps = not self._subtasks, 0
        if self.is_done:
            return
        subtask, world, routes = self._subtasks[0], self._worlds[0], self._routes[0]
        self._rows = observations.to_rows([subtask])
        # The routes only tell when the subtask is lost. No policy sees them.
        if self._policy.network == "unaided":
            find_stances(world, subtask[:3], subtask.colour != REMOVE, np.empty((), COSTS), routes)
        else:
            find_routes(world, subtask.spot, True, routes)

    def _outcome(self, grid_before: Grid, *, is_standing: bool) -> SubtaskOutcome | None:
        world = self._worlds[0]
        if not np.array_equal(world["grid"], grid_before):
            wanted, (x, y, z, colour, *_) = grid_before.copy(), self._subtasks[0]
            wanted[grid_index(x, y, z)] = max(colour, AIR)
            return "done" if np.array_equal(world["grid"], wanted) else "wrong"
        if self._steps >= observations.STEPS_PER_SUBTASK:
            return "late"
        return "lost" if is_standing and is_cut_off(world, self._routes[0]) else None

    def _close_subtask(self, outcome: SubtaskOutcome) -> None:
        self.results.append(SubtaskResult(self._subtasks.popleft(), outcome, self._steps))
        if outcome != "done":
            self._failed.append(self.results[-1].subtask)
            self._subtasks.clear()
            if len(self._failed) < MAX_FAILURES:
                self._plan()
        self._open_subtask()

    def _sample(self, logits: np.ndarray) -> int:
        """Min-p sampling, at a temperature that rises if the subtask drags on."""
        logits = logits / max(1.0, self._steps / _PATIENCE)
        weights = np.exp(logits - logits.max())
        totals = np.cumsum(weights * (weights >= _MIN_P))
        return int(np.searchsorted(totals, self._random.random() * float(totals[-1]), "right"))


class PolicyBuild(NamedTuple):
    results: list[SubtaskResult]
    is_exact: bool
    f1: float
    f1_strict: float


def play_build(
    policy: SubtaskPolicy, start: Grid, target: Grid, seed: int, pose: Sequence[float] = START_POSE
) -> PolicyBuild:
    """Let the builder work until it is done, or gives up."""
    builder, worlds = PolicyBuilder(policy), new_world(start, target, pose=pose)
    builder.reset(target, seed)
    world = worlds[0]
    while not builder.is_done:
        seen = {"agentPos": poses(worlds)[0]} | {key: world[key] for key in ("grid", "inventory")}
        step_worlds(worlds, WALKING.take([builder.act(seen)]))
    scores, is_exact = score(start, target, world["grid"]), np.array_equal(world["grid"], target)
    return PolicyBuild(builder.results, is_exact, scores.f1, scores.f1_strict)


def summarise(builds: Iterable[PolicyBuild]) -> dict[str, float]:
    """Count subtasks by height and outcome, and builds that were exact, or even flawless."""
    counts, f1s = Counter[str](), []
    for build in builds:
        for subtask, outcome, steps in build.results:
            kind = "floor" if subtask.y == GROUND else "raised"
            counts.update([kind, outcome, f"{kind}_{outcome}"], steps=steps)
        is_flawless = build.is_exact and all(each.outcome == "done" for each in build.results)
        counts.update(builds=1, exact=int(build.is_exact), flawless=int(is_flawless))
        f1s.append(build.f1_strict)
    names = "builds flawless exact floor floor_done raised raised_done wrong late lost steps"
    return {name: counts[name] for name in names.split()} | {"f1_strict": float(np.mean(f1s))}
