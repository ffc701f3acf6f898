"""The household's simulator."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._errors import InputError
from tiltyard.core._sim import Columns, Flags, Sim, Steps, check_actions
from tiltyard.core._task import Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.worlds.household import _observations as observations
from tiltyard.worlds.household._binding import bind_ids
from tiltyard.worlds.household._bounds import ending
from tiltyard.worlds.household._camera.camera import EpisodeCameras
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._explain import explain_by_class, explain_violation
from tiltyard.worlds.household._hiding import explain_in_sight, hidden_flags, visible_part
from tiltyard.worlds.household._program import MAX_STEP_LENGTH, Program, ProgramError, parse_step
from tiltyard.worlds.household._rules import batch
from tiltyard.worlds.household._rules.stepping import DONE
from tiltyard.worlds.household._scene import CONDITIONS, SceneState, Violation
from tiltyard.worlds.household._starts import Start, StartCache
from tiltyard.worlds.household._verbs import IDLE_ACTION, SLOTS, VERBS, Act

MAX_ECHOED = 120  # characters of a step that could not be read

_ROW_S = 100e-9  # the rough cost of a row of the observation, for sharing out work
_RULES_S, _MASK_ROW_S, _TEXT_S, _PICTURE_S = 5e-6, 30e-9, 80e-6, 400e-6  # of a family's step
_NO_JOURNAL = np.empty((0, 3), np.int32)
_NO_STEP = "no_step", "this number stands for no step now: follow the mask"
_FAILURE_FIELDS = "outcome", "verb", "subject"
_VERB_NAMES = tuple(VERBS)


class Report(NamedTuple):
    """What came of an action."""

    step: str = ""  # as text
    act: Act | None = None  # if it succeeded
    message: str | None = None  # if it failed


class Progress(NamedTuple):
    steps_left: int
    has_passed: bool = False
    page: int = 0  # of the compact view


class HouseholdSim(Sim):
    """Characters in apartments, each with a goal.

    The reward is the change in the fraction of the goal's conditions that are met. An episode ends
    when all are, or after `max_steps`. A failing step changes nothing; `info` has its `reason`.
    """

    is_turn_based = True

    def __init__(self, size: int, options: Options) -> None:
        super().__init__(size)
        self._options, self._is_compact = options, options["view"] == "compact"
        self.observation_space = space = observations.observation_space(options)
        self._has_text = "text" in space.spaces
        self._numbers = spaces.Discrete(spaces.flatdim(space["action_mask"]))
        is_text = options["actions"] == "text"
        self.action_space = observations.text_space(MAX_STEP_LENGTH) if is_text else self._numbers
        self.idle_action = "" if is_text else IDLE_ACTION
        self._arrays = {
            name: np.full((size, *part.shape), -isinstance(part, spaces.Box), part.dtype)
            for name, part in space.items()
            if part.shape
        }
        self._arrays["action_mask"][:, -1] = self._is_compact  # a page can always be turned
        own = {name: self._arrays["on"].copy() for name in ("node", "id", "room")} | self._arrays
        self._views = batch.Views(
            class_=own.pop("class"),
            bits=np.zeros((*own["node"].shape, 4), np.int64),
            **own,
            is_compact=self._is_compact,
        )
        self._records = np.zeros(size, batch.RECORD)
        self._episodes = batch.Episodes(*[np.zeros((size, 0))] * len(batch.Episodes._fields))
        self._starts: dict[int, Start] = {}  # by slot
        self._cache = StartCache()
        self._scenes: dict[int, SceneState] = {}  # by slot, views of its arrays
        self._listings: dict[int, observations.Listing] = {}
        self._unreadable: dict[int, tuple[str, str, str]] = {}  # its last such text, and the fault
        self._stale: set[int] = set()  # slots that were loaded, but not yet observed
        self._cameras = EpisodeCameras(options) if options.get("camera") else None
        if self._cameras:
            self.observation_space = spaces.Dict({**space, "camera": self._cameras.space})
        self.step_s = _RULES_S + _MASK_ROW_S * self._views.node.shape[1]
        self.step_s += _TEXT_S * self._has_text + _PICTURE_S * bool(self._cameras)
        self._chosen = 0  # the action that the keys have picked

    def load(self, slot: int, task: Task, seed: int) -> None:
        start = self._cache.get(task.id) or self._prepare(task)
        for rows, first in zip(self._episodes, start.rows, strict=True):
            rows[slot, : len(first)] = first
        self._records[slot], self._starts[slot] = start.record, start
        self._views.goal[slot] = -1
        self._scenes.pop(slot, None)
        if self._has_text:
            self._listings[slot] = start.writer.blank()
        if self._cameras:
            self._cameras.place(slot, start.positions)
        self._stale.add(slot)
        self._chosen = 0

    def step(self, actions: Any) -> Steps:
        self._refresh()
        if isinstance(actions, list):
            actions = np.array([self._number(slot, action) for slot, action in enumerate(actions)])
        cost_s = _ROW_S * self._views.node.shape[1]
        before = self._records["steps"].copy() if self._cameras else None
        self.in_parallel(lambda start, stop: self._advance(actions, start, stop), cost_s)
        if self._cameras:
            is_done = (self._records["steps"] != before) & (self._records["outcome"] == DONE)
            for slot in np.flatnonzero(is_done).tolist():
                scene, record = self.scene(slot), self._records[slot]
                act = _act(scene, record["verb"], record["x"], record["y"])
                self._cameras.follow(slot, scene, act)
        names = "reward", "passed", "truncated", "passed"
        return Steps(*(self._records[name].copy() for name in names))

    def observe(self) -> Columns:
        self._refresh()
        seen: Columns = {name: values.copy() for name, values in self._arrays.items()}
        if self._has_text:
            seen["text"] = tuple(map(self._text, range(self.size)))
        if self._cameras:
            seen["camera"] = np.stack([self._picture(slot) for slot in range(self.size)])
        return seen

    def observe_slot(self, slot: int) -> dict[str, Any]:
        self._refresh()
        seen: Columns = {name: values[slot].copy() for name, values in self._arrays.items()}
        if self._has_text:
            seen["text"] = self._text(slot)
        if self._cameras:
            seen["camera"] = self._picture(slot).copy()
        return seen

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8] | None:
        self._refresh()
        return self._picture(slot, pixels) if self._cameras else None

    def get_state(self, slot: int) -> object:
        start = self._starts[slot]
        pairs = zip(self._episodes, start.rows, strict=True)
        rows = [each[slot, : len(first)].copy() for each, first in pairs]
        positions = self._cameras and self._cameras.positions[slot].copy()
        return start.task, rows, self._records[slot].copy(), self._unreadable.get(slot), positions

    def set_state(self, slot: int, state: Any) -> None:
        task, rows, record, self._unreadable[slot], positions = state
        if self._cameras and not positions:
            raise InputError("this state has no positions. Copy it with camera=True as well.")
        self.load(slot, task, 0)
        if self._cameras:
            self._cameras.place(slot, positions)
        for own, copied in zip(self._episodes, rows, strict=True):
            own[slot, : len(copied)] = copied
        self._records[slot] = record
        self._records["is_stale"][slot] = True

    def infos(self) -> Columns:
        self._refresh()
        reasons, messages = np.empty((2, self.size), object)
        outcomes = self._records["outcome"]
        failed = np.flatnonzero((outcomes != DONE) & (outcomes != batch.TURNED_PAGE))
        if len(failed):
            columns = (self._records[name][failed].tolist() for name in _FAILURE_FIELDS)
            failures = map(self._failure, failed.tolist(), *columns)
            reasons[failed], messages[failed] = zip(*failures, strict=True)
        mask = self._views.action_mask.copy()
        return {"action_mask": mask, "reason": reasons, "message": messages}

    def slot_info(self, slot: int) -> dict[str, Any]:
        self._refresh()
        info = {"action_mask": self._views.action_mask[slot].copy()}
        if self._records["action"][slot] != batch.WAIT:
            info["reason"], info["message"] = self._last_failure(slot)
        return info

    def ending(self, slot: int) -> Ending:
        self._refresh()
        start = self._starts[slot]
        conditions = start.task.content.goal.conditions
        are_met = self._episodes.goal[slot, batch.IS_MET :: batch.GOAL_COLUMNS].tolist()
        unmet = [each for each, is_met in zip(conditions, are_met, strict=False) if not is_met]
        return ending(start.scene, self.scene(slot), unmet, len(conditions))

    def action_masks(self) -> Flags:
        self._refresh()
        return self._views.action_mask.astype(np.bool_)

    def plain_action(self, action: Any) -> Action:
        if isinstance(action, str):
            return str(action)
        if not self._numbers.contains(action):
            raise ValueError(f"{action!r} is neither a step's text nor in {self._numbers}.")
        return int(action)

    def stack_actions(self, actions: Sequence[Action]) -> Any:
        return list(actions)

    def read_actions(self, actions: Any) -> Any:
        is_listed = isinstance(actions, list | tuple | np.ndarray) and np.iterable(actions)
        if is_listed and len(actions) == self.size and isinstance(actions[0], str):
            return [self.plain_action(action) for action in actions]
        return np.array(check_actions(actions, self._numbers, (self.size,)))

    def describe_action(self, slot: int, action: int) -> str:
        if self._is_compact and action == batch.NEXT_PAGE:
            return "next page"
        self._refresh()
        scene = self.scene(slot)
        verb, x, y = batch.decode(scene.arrays, self._views.node[slot], action)
        return "nothing" if x < 0 else scene.spell(_act(scene, verb, x, y))

    def action_for(self, keys: Collection[str]) -> Action | None:
        rows, slots = np.divmod(np.flatnonzero(self.action_masks()[0]), len(SLOTS))
        row, slot = divmod(self._chosen, len(SLOTS))
        # Each key moves on to the next node, or verb, that has a possible step.
        row += ("down" in keys) - ("up" in keys)
        row = _nearest(rows, row, is_backwards="up" in keys)
        slot += ("right" in keys) - ("left" in keys)
        slot = _nearest(slots[rows == row], slot, is_backwards="left" in keys)
        self._chosen = row * len(SLOTS) + slot
        return self._chosen if "space" in keys else None

    def controls(self) -> str:
        return f"Space: {self.describe_action(0, self._chosen)}. Arrows choose."

    def take(self, action: Action) -> Report:
        """Take a step in a simulator with one slot, even after the episode's end."""
        self._records["passed"] = self._records["truncated"] = False
        self.step([action])
        return self._report(0)

    def shown(self) -> list[int]:
        """Return the node in each of slot 0's rows, as its place in the graph's order."""
        self._refresh()
        return list(self._views.node[0].tolist())

    def scene(self, slot: int) -> SceneState:
        """Return a slot's present state, only to be read."""
        if slot not in self._scenes:
            self._scenes[slot] = self._starts[slot].scene.viewing(self._episodes, slot)
        return self._scenes[slot]

    def seen_to_be_met(self, slot: int) -> list[bool]:
        """Tell of each of a slot's conditions whether it is met, as far as the agent has seen."""
        self._refresh()
        length = self._records["conditions"][slot] * batch.GOAL_COLUMNS
        goal = self._episodes.goal[slot, :length].reshape(-1, batch.GOAL_COLUMNS)
        return list((goal[:, batch.IS_MET] > goal[:, batch.IS_SECRET]).tolist())

    def progress(self, slot: int = 0) -> Progress:
        """Return how far a slot's episode is."""
        record = self._records[slot]
        left = int(record["max_steps"] - record["steps"])
        return Progress(left, bool(record["passed"]), int(record["page"]))

    def _prepare(self, task: Task) -> Start:
        count, limit = len(task.content.graph.nodes), self._options["max_nodes"]
        if count > limit and not self._is_compact:
            cause = f"the scene has {count} nodes, and max_nodes is {limit}."
            raise InputError(f"{cause} Raise that option.")
        start = Start(task, self._options)
        self._cache.add(start)
        pairs = zip(self._episodes, start.rows, strict=True)
        self._episodes = batch.Episodes(*(_widened(rows, first) for rows, first in pairs))
        self._scenes.clear()
        return start

    def _advance(self, actions: NDArray[np.int64], start: int, stop: int) -> None:
        batch.advance(self._records, self._episodes, self._views, actions, _NO_JOURNAL, start, stop)

    def _refresh(self) -> None:
        if self._stale:
            self._advance(np.full(self.size, batch.WAIT), min(self._stale), max(self._stale) + 1)
            self._stale.clear()

    def _number(self, slot: int, action: Action) -> int:
        """Return an action for the kernel. A text's step goes into the slot's record."""
        record = self._records[slot]
        if not isinstance(action, str):
            return int(action)
        if record["passed"] or record["truncated"]:
            return batch.WAIT
        scene, is_hiding = self._starts[slot].scene, self._starts[slot].is_hiding
        graph = visible_part(scene.start, self._hidden(slot)) if is_hiding else scene.start
        try:
            program = Program((parse_step(action),))
            acts = bind_ids(program, graph, load_catalogue(), is_partial=is_hiding)
        except InputError as error:
            reason = error.kind if isinstance(error, ProgramError) else "syntax"
            echo = " ".join(action[:MAX_ECHOED].split())
            self._unreadable[slot] = echo, reason, error.problems[0].message
            return batch.UNREADABLE
        record["verb"], record["x"], record["y"] = scene.encode(acts)
        return batch.GIVEN

    def _picture(self, slot: int, pixels: int | None = None) -> NDArray[Any]:
        assert self._cameras is not None
        hidden = np.flatnonzero(self._hidden_flags(slot)).tolist()
        return self._cameras.picture(slot, int(self._records["agent"][slot]), hidden, pixels)

    def _hidden(self, slot: int) -> set[int]:
        return set(self._starts[slot].scene.arrays.ids[self._hidden_flags(slot)].tolist())

    def _hidden_flags(self, slot: int) -> Flags:
        start = self._starts[slot]
        if self._is_compact:  # whose rows are not the nodes
            return hidden_flags(self.scene(slot), start.hiding)
        return self._views.node[slot, : len(start.class_names)] < 0

    def _last_failure(self, slot: int) -> tuple[Any, Any]:
        record = self._records[slot]
        return self._failure(slot, *(int(record[name]) for name in _FAILURE_FIELDS))

    def _failure(self, slot: int, outcome: int, verb: int, subject: int) -> tuple[Any, Any]:
        """Return the last step's reason code and message, or None for both if it succeeded."""
        if outcome == batch.NO_STEP:
            is_text = self._records["action"][slot] == batch.UNREADABLE
            return self._unreadable[slot][1:] if is_text else _NO_STEP
        if outcome == batch.FORBIDDEN:
            return "forbidden", f"{VERBS[_VERB_NAMES[verb]].spelling} is forbidden: do without it"
        if outcome < 0:
            return None, None
        start = self._starts[slot]
        dialect = start.scene.dialect
        failure = _failure_by_class(dialect, outcome, verb, start.class_names[subject])
        if failure and not (start.is_hiding and self._hidden_flags(slot)[subject]):
            return failure
        scene, record = self.scene(slot), self._records[slot]
        violation = Violation(CONDITIONS[dialect][outcome], scene.ids[subject])
        act = _act(scene, verb, record["x"], record["y"])
        reason = violation.condition.reason
        if start.is_hiding:
            return reason, explain_in_sight(scene, act, violation, self._hidden(slot))
        return reason, explain_violation(scene, act, violation)

    def _report(self, slot: int) -> Report:
        record, scene = self._records[slot], self._starts[slot].scene
        message, action = self._last_failure(slot)[1], int(record["action"])
        if record["outcome"] == batch.TURNED_PAGE:
            return Report(self.describe_action(slot, action))
        if record["outcome"] == batch.NO_STEP:
            step = self._unreadable[slot][0] if action == batch.UNREADABLE else str(action)
            return Report(step, None, message)
        act = _act(scene, record["verb"], record["x"], record["y"])
        return Report(scene.spell(act), None if message else act, message)

    def _text(self, slot: int) -> str:
        record = self._records[slot]
        progress = [f"Steps left: {record['max_steps'] - record['steps']}"]
        if record["action"] != batch.WAIT:
            step, _, message = self._report(slot)
            result = f"failed: {message}" if message else "succeeded"
            progress.insert(0, f"Last step: {step} {result}")
        seen = {name: self._arrays[name][slot] for name in ("goal", "id", "room", "on", "inside")}
        writer = self._starts[slot].writer
        return writer.describe(self.scene(slot), seen, progress, self._listings[slot])


@lru_cache(maxsize=2**16)
def _failure_by_class(dialect: str, outcome: int, verb: int, name: str) -> tuple[str, str] | None:
    condition = CONDITIONS[dialect][outcome]
    message = explain_by_class(condition, _VERB_NAMES[verb], name)
    return (condition.reason, message) if message else None


def _act(scene: SceneState, verb: int, x: int, y: int) -> Act:
    name = _VERB_NAMES[verb]
    return Act(name, (scene.ids[x], scene.ids[y])[: VERBS[name].arity])


def _widened(rows: NDArray[Any], first: NDArray[Any]) -> NDArray[Any]:
    """Return `rows`, or a copy with the type of `first` and room for it."""
    if len(first) > rows.shape[1]:
        rows = np.pad(rows, ((0, 0), (0, len(first) - rows.shape[1])))
    return rows.astype(first.dtype, copy=False)


def _nearest(values: NDArray[np.int64], start: int, *, is_backwards: bool) -> int:
    """Return the first of some sorted values from `start` on, going round."""
    if is_backwards:
        return int(values[np.searchsorted(values, start, "right") - 1])
    return int(values[np.searchsorted(values, start) % len(values)])
