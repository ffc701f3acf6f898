"""The tile model in words, with an expert that searches the part that it has seen."""

import re
from dataclasses import replace

import numpy as np

from tiltyard.core._errors import plural
from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game.terrain import (
    LEGEND,
    MAX_TOKENS,
    Window,
    count_tokens,
    describe_terrain,
    read_terrain,
)
from tiltyard.worlds.mario._tile_model.rules import TileMap, is_free, search
from tiltyard.worlds.mario._tile_model.sim import TileModelSim
from tiltyard.worlds.mario._tiles import EMPTY, SOLID

SPARE_TURNS = 50  # beside one for each column
MAX_STEPS = 30  # in one call
GLANCE_STEPS = 4  # that the expert takes when it sees no place to land

_ACTIONS = TileModelSim.action_names
_RULES = """\
You are Mario in a level of tiles, and fill one. Get to x {goal_x}, at any height, before your \
steps run out. Here x grows to the right, and y is height. Reaching y 0 kills you, and y {rows} is \
a ceiling.
{legend} Range 4-7 covers tiles 4, 5 and 6. You can stand on all that is listed, and nothing moves.
In each step you first move up or down. While rise is left, you go up 1 and it drops by 1, unless \
a block overhead ends it. Otherwise, with nothing beneath you, you fall 1. Then `left` or `right` \
moves you 1 sideways, if that tile is free. {jumping} While you fall, `jump` is a straight drop, \
and while you rise it wastes the step."""
_JUMPING = "On the ground, `jump` lifts you 1 with a rise of 3: you climb 4, or cross a gap of 6."
_STEP = Tool(
    "step",
    "Take some steps, in order.",
    {
        "actions": {
            "type": "array",
            "items": {"type": "string", "enum": list(_ACTIONS)},
            "minItems": 1,
            "maxItems": MAX_STEPS,
            "description": 'One for each step, such as ["right", "jump", "right", "right"].',
        }
    },
)
_BOUNDS = re.compile(r"Get to x (\d+).*?y (\d+) is a ceiling", re.DOTALL)
_MARIO = re.compile(r"You: x (\d+), y (\d+), rise (\d)")


class TileModelView(TextView):
    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self._map: TileMap = task.content.tile_map_under(options)
        self._tiles = np.where(is_free(self._map.tiles[::-1]), lv.EMPTY, lv.SOLID).astype(np.uint8)
        self.max_turns = SPARE_TURNS + self._map.goal_x

    def rules(self) -> str:
        jumping = _JUMPING if self._map.can_jump else "You cannot jump here."
        rows = len(self._tiles)
        return _RULES.format(goal_x=self._map.goal_x, rows=rows, legend=LEGEND, jumping=jumping)

    def tools(self) -> list[Tool]:
        return [_STEP]

    def describe(self, sim: Sim, slot: int) -> str:
        x, row, rise, steps = sim.get_state(slot)[0][["x", "y", "rise", "steps_left"]].item()
        (rows, columns), radius = self._tiles.shape, self.options["view_radius"]
        y = rows - 1 - row
        own = f"You: x {x}, y {y}, rise {rise}. Steps left: {steps}."
        across = max(x - radius, 0), min(x + radius + 1, columns)
        window = Window(*across, max(y - radius, 0), min(y + radius + 1, rows))
        spare = MAX_TOKENS - count_tokens(own)
        return f"{own}\n{describe_terrain(self._tiles, window, x + 0.5, y + 0.5, spare)}"

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        names, wasted = call.arguments["actions"], 0
        for name in names:
            before = sim.get_state(slot)[0][["x", "y"]].item()
            yield _ACTIONS.index(name)
            wasted += sim.get_state(slot)[0][["x", "y"]].item() == before
        futile = f", of which {wasted} did not move you" * (wasted > 0)
        return f"You took {plural(len(names), 'step')}{futile}."

    def expert(self) -> Expert:
        return TileModelExpert()


class TileModelExpert:
    """It takes a shortest path to the goal, or else to the farthest footing that it has seen."""

    def act(self, text: str) -> ToolCall:
        if bounds := _BOUNDS.search(text):
            self._goal_x, self._seen_columns = int(bounds[1]), 0
            self._known = np.zeros((int(bounds[2]), self._goal_x + 1), np.uint8)
            self._can_jump = _JUMPING in text
        x, y, rise = map(int, _MARIO.findall(text)[-1])
        self._seen_columns = max(self._seen_columns, read_terrain(text, self._known).right)
        tiles = np.where(self._known[::-1, : self._seen_columns], SOLID, EMPTY).astype(np.uint8)
        start = x, len(tiles) - 1 - y, rise
        route = _route(TileMap(tiles, start, self._goal_x, 0, self._can_jump))[:MAX_STEPS]
        return ToolCall(_STEP.name, {"actions": [_ACTIONS[each] for each in route] or ["right"]})


def _route(seen: TileMap) -> tuple[int, ...]:
    found = search(seen)
    if not found.is_exhausted:
        return found.actions()
    xs, ys, rises = found.states().T
    footings = np.flatnonzero((seen.tiles[ys + 1, xs] == SOLID) & (rises == 0) & (xs > xs[0]))
    for node in footings[np.argsort(-xs[footings], kind="stable")].tolist():
        actions = replace(found, end=node).actions()
        # The edge of this map stops a step, which the level's next column may not.
        if seen.walk(actions)[:, 0].max() < seen.tiles.shape[1] - 1:
            return actions
    return found.actions()[:GLANCE_STEPS]
