"""The arena's simulator, with what agents observe."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._sim import Columns, Sim, Steps
from tiltyard.core._task import Ending, Task
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch, ChainLink, Snapshot
from tiltyard.worlds.arena._blueprint import plan_of
from tiltyard.worlds.arena._endings import ending_of
from tiltyard.worlds.arena._restrictions import switched_off
from tiltyard.worlds.arena._rules.camera import render_camera
from tiltyard.worlds.arena._rules.constants import ACTION_COUNT, FULL_HEALTH, SIDE, TICK_S
from tiltyard.worlds.arena._rules.rays import RAY, READING_SIZE, cast_rays
from tiltyard.worlds.arena._rules.stepping import read_vectors, step_all
from tiltyard.worlds.arena._things import HIGHEST_START

SPEED_BOUND = 64.0  # about twice what thrust and gravity can give
_STEP_S, _RAY_S, _PIXEL_S = 400e-9, 100e-9, 10e-9  # rough costs, for sharing out work


class ArenaSim(Sim):
    """Animal-AI arenas. An action is 3 x move (none, forward, back) + turn (none, right, left).

    An episode is terminated by a goal, a zone or the loss of all health, and truncated by
    `hardTimeLimit` or the cap on its length. `info["zones"]` names the data zones just entered.
    """

    idle_action = 0

    def __init__(self, size: int, options: Options) -> None:
        super().__init__(size)
        self.batch, self._without = Batch(size, options), switched_off(options)
        self._fan = ray_fan(options["raysPerSide"], options["rayMaxDegrees"])
        boxes = _observation_boxes(options, len(self._fan))
        self._layout = [(key, box.shape, box.dtype) for key, box in boxes.items()]
        self.observation_space = spaces.Dict(dict(boxes))
        self.action_space = spaces.Discrete(ACTION_COUNT)
        self.steps_per_s = max(1, round(1 / (TICK_S * options["decisionPeriod"])))
        self._look_s = _RAY_S * len(self._fan) * options["useRayCasts"]
        self._look_s += _PIXEL_S * options["resolution"] ** 2 * options["useCamera"]
        self._irregular: set[int] = set()  # slots whose arena has data zones, or leads to another
        self._entered: dict[int, list[str]] = {}  # zones, in the last step

    def load(self, slot: int, task: Task, seed: int) -> None:
        self.batch.start(slot, ChainLink(task, seed, 0, self._without))
        self._note_arena(slot)
        self._entered.pop(slot, None)

    def step(self, actions: NDArray[np.int64]) -> Steps:
        batch, tables, steps = self.batch, self.batch.tables, Steps.zeros(self.size)
        entries = {slot: tables.latches["count"][slot].copy() for slot in self._irregular}
        plain = tuple(steps)  # Numba is slow to take a named tuple
        self.in_parallel(lambda a, b: step_all(tables, a, b, actions, plain), _STEP_S)
        self._entered = {}
        for slot, before in entries.items():
            if zones := batch.plan(slot).zones:
                is_entered = tables.latches["count"][slot] > before
                self._entered[slot] = [name for latch, name in zones.items() if is_entered[latch]]
            if steps.passed[slot]:
                steps.passed[slot] = batch.has_passed(slot)  # only a chain's last arena passes
                if batch.continue_chain(slot):
                    steps.terminated[slot] = False
                    self._note_arena(slot)
        return steps

    def observe(self) -> Columns:
        seen = self._read_bodies(0, self.size)
        if self._look_s:
            self.in_parallel(lambda start, stop: self._look(seen, 0, start, stop), self._look_s)
        return seen

    def observe_slot(self, slot: int) -> dict[str, Any]:
        seen = self._read_bodies(slot, slot + 1)
        if self._look_s:
            self._look(seen, slot, slot, slot + 1)
        return {key: rows[0] for key, rows in seen.items()}

    def get_state(self, slot: int) -> Snapshot:
        return self.batch.snapshot(slot)

    def set_state(self, slot: int, state: Snapshot) -> None:
        self.batch.restore(state, slot)
        self._note_arena(slot)
        self._entered.pop(slot, None)

    def slot_info(self, slot: int) -> dict[str, Any]:
        return {"zones": self._entered[slot]} if slot in self._entered else {}

    def ending(self, slot: int) -> Ending | None:
        return ending_of(self.batch, slot)

    def describe_action(self, slot: int, action: int) -> str:
        words = ("", "forward", "back")[action // 3], ("", "right", "left")[action % 3]
        return "+".join(filter(None, words)) or "brake"

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8]:
        images = np.empty((1, pixels, pixels, 3), np.uint8)
        self.render(slot, images)
        return images.reshape(pixels, pixels, 3)

    def action_for(self, keys: Collection[str]) -> int:
        move = (("up" in keys) - ("down" in keys)) % 3
        return 3 * move + (("right" in keys) - ("left" in keys)) % 3

    def controls(self) -> str:
        return "Arrows or WASD move, Space waits."

    def _note_arena(self, slot: int) -> None:
        arena = self.batch.links[slot].arena
        if arena.merges_next or plan_of(arena).zones:
            self._irregular.add(slot)
        else:
            self._irregular.discard(slot)

    def _read_bodies(self, start: int, stop: int) -> Columns:
        """Return fresh arrays for a range of slots, with rays and camera still blank."""
        count, tables = (stop - start,), self.batch.tables
        seen = {key: np.empty(count + shape, dtype) for key, shape, dtype in self._layout}
        bodies = tables.status[start:stop], tables.bodies[start:stop]
        read_vectors(*bodies, seen["health"], seen["velocity"], seen["position"])
        return seen

    def _look(self, seen: Columns, first: int, start: int, stop: int) -> None:
        """Fill in rays and camera for a range of slots. Row 0 of `seen` is the slot `first`."""
        rows = slice(start - first, stop - first)
        if "rays" in seen:
            fan = self._fan.copy() if rows.start else self._fan  # no two threads share one
            cast_rays(self.batch.tables, start, fan, seen["rays"][rows])
        if "camera" in seen:
            self.render(start, seen["camera"][rows])

    def render(self, start: int, images: NDArray[np.uint8]) -> None:
        """Fill in the camera's images of the slots from `start` on."""
        render_camera(self.batch.tables, start, np.empty((images.shape[1], 4)), images)


def ray_fan(per_side: int, widest_degrees: float) -> NDArray[Any]:
    """Return the centre ray, then pairs from the inside out, right before left."""
    spacing = widest_degrees / max(1, per_side)
    degrees = [0, *(side * n * spacing for n in range(1, per_side + 1) for side in (1, -1))]
    fan = np.zeros(len(degrees), RAY)
    fan["cos"], fan["sin"] = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return fan


def _observation_boxes(options: Options, rays: int) -> dict[str, spaces.Box[Any]]:
    highest = np.array([SIDE, 2 * HIGHEST_START, SIDE], np.float32)
    boxes: dict[str, spaces.Box[Any]] = {
        "health": spaces.Box(0, FULL_HEALTH, (1,), np.float32),
        "position": spaces.Box(np.zeros(3, np.float32), highest, dtype=np.float32),
        "velocity": spaces.Box(-SPEED_BOUND, SPEED_BOUND, (3,), np.float32),
    }
    if options["useCamera"]:
        shape = (options["resolution"], options["resolution"], 1 if options["grayscale"] else 3)
        boxes["camera"] = spaces.Box(0, 255, shape, np.uint8)
    if options["useRayCasts"]:
        boxes["rays"] = spaces.Box(0, 1, (rays * READING_SIZE,), np.float32)
    return boxes
