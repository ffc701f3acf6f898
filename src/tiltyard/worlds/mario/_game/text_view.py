"""The game in words: what is on the screen, and tools that hold buttons for some ticks."""

from math import ceil, floor

import numpy as np

from tiltyard.core._errors import plural
from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.commands import (
    DIRECTIONS,
    DONE,
    FULL_HOLD,
    MAX_TICKS,
    SETTLED_TICK,
    command_of,
    next_action,
)
from tiltyard.worlds.mario._game.drawing import SCREEN, screen_corner
from tiltyard.worlds.mario._game.expert import GameExpert
from tiltyard.worlds.mario._game.moves import INERTIA
from tiltyard.worlds.mario._game.state import Record, Records
from tiltyard.worlds.mario._game.terrain import (
    LEGEND,
    MAX_TOKENS,
    Window,
    count_tokens,
    describe_terrain,
)
from tiltyard.worlds.mario._game.words import describe_body, height_of, number
from tiltyard.worlds.mario._options import MODES, allows
from tiltyard.worlds.mario._tiles import Tiles

SPARE_TURNS = 50  # beside one for each column
MAX_BODY_TOKENS = 115

_RULES = """\
You are Mario in a side-scrolling level. Get to x {exit}, at any height, before the ticks run out. \
The game waits between calls, and you keep your speed.
The unit is a tile: x grows to the right, and y is height. A position is the middle of the feet. \
You are 0.5 wide and 0.8 tall, or 1.5 when large. Falling below y 0 kills you. {legend} All are \
solid but ledges, which you can jump through from below.
Walking gains speed up to 0.34 a tick, and running up to 0.68, most of it in 12 ticks. You steer \
in the air too. Left alone you slide for 8 times your speed; stop takes 1.5 from a run.
A full jump rises 4.2 in 8 ticks and lands after 16. It carries 3 from rest, 5.5 at a full walk, \
and twice that running. A hold of 1, 2 or 4 rises 1.6, 2.5 or 3.4.
An enemy within 0.75 of you kills you, or shrinks you if you are large. Landing on one beats it, \
unless it is a spiny or a plant. Walkers move 0.11 a tick and turn at walls. A beaten koopa leaves \
a shell, which a touch sends sliding, dangerously. Plants rise from the middle of some pipes, but \
not while you are within 1.5. Cannons fire at every 100th tick. A ? block, struck from below, may \
give a mushroom that makes you large, or a flower, with which starting to run throws fire."""
_LIMITS = {"running": "Running is no faster than walking here.", "jumping": "You cannot jump here."}

_TICKS = {"type": "integer", "minimum": 1, "maximum": MAX_TICKS}
_DIRECTION = {"type": "string", "enum": list(DIRECTIONS), "description": "The way to push."}
_MANNER = {
    "run": {"type": "boolean", "default": False, "description": "Run instead of walking."},
    "duck": {"type": "boolean", "default": False, "description": "Duck if large, and only slide."},
}
_TOOLS = (
    Tool(
        "move",
        "Walk, run, steer in the air, or wait. It ends early if you land.",
        {"direction": _DIRECTION, "ticks": {**_TICKS, "description": "For how long."}, **_MANNER},
    ),
    Tool(
        "jump",
        "Jump, and steer until you land. Just after a landing, it takes off one tick late.",
        {
            "direction": _DIRECTION,
            "hold": {
                **_TICKS,
                "default": FULL_HOLD,
                "description": "Ticks of holding jump: 8 is full, and more lift a bounce too.",
            },
            "ticks": {**_TICKS, "default": MAX_TICKS, "description": "End sooner, in the air."},
            **_MANNER,
        },
    ),
    Tool("stop", "Brake, also in the air, until you stand still on the ground."),
)


class GameView(TextView):
    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self._exit_x = int(task.content.game_level.exit[0])
        self.max_turns = SPARE_TURNS + self._exit_x

    def rules(self) -> str:
        limits = [text for ability, text in _LIMITS.items() if not allows(self.options, ability)]
        return "\n".join([_RULES.format(exit=self._exit_x, legend=LEGEND), *limits])

    def tools(self) -> tuple[Tool, ...]:
        return _TOOLS

    def describe(self, sim: Sim, slot: int) -> str:
        header, cells, bodies = sim.get_state(slot)
        rows, mario = int(header["rows"]), bodies[0]
        # As in the framework, a tile of the top row is two tiles high.
        tiles = cells.reshape(rows, -1)[[*range(rows - 1, -1, -1), 0]]
        left, top = screen_corner(header, mario)
        window = Window(
            floor(left),
            min(ceil(left + SCREEN), tiles.shape[1]),
            max(floor(rows - top - SCREEN), 0),
            min(ceil(rows - top), rows) + (top <= 0),
        )
        own = _describe_mario(header, mario, tiles)
        others = _describe_others(header, bodies, left, top)
        x, y = float(mario["x"]) / 16, height_of(mario["y"], rows)
        terrain = describe_terrain(tiles, window, x, y, MAX_TOKENS - count_tokens(own + others))
        return "\n".join(filter(None, [own, terrain, others]))

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        command, ticks, (first, _, bodies) = command_of(call), 0, sim.get_state(slot)
        header, could_jump = first, bodies[0]["grounded"] or first["tick"] < SETTLED_TICK
        while (action := next_action(np.array([header]), bodies, command)) != DONE:
            yield action
            ticks += 1
            header, _, bodies = sim.get_state(slot)
        events = [f"{plural(ticks, 'tick')} passed."]
        if call.name == "jump" and not could_jump and not first["boost"]:
            events.append("No jump starts in the air.")
        if header["mode"] != first["mode"]:
            events.append("You were hit." if header["mode"] < first["mode"] else "You powered up.")
        return " ".join(events)

    def expert(self) -> Expert:
        return GameExpert()


def _describe_mario(header: Record, mario: Record, tiles: Tiles) -> str:
    x, y = float(mario["x"]) / 16, height_of(mario["y"], int(header["rows"]))
    ticks_left, clock_ms = int(header["steps_left"]), int(header["clock_ms"])
    ticks_left = min(ticks_left, (clock_ms - 1) // st.TICK_MS) if clock_ms else ticks_left
    is_standing = mario["grounded"]
    if header["tick"] < SETTLED_TICK and 0 < y <= len(tiles):
        beneath = tiles[round(y) - 1, int(x)] & lv.TILE_MASK
        is_standing = beneath >= lv.SOLID or beneath == lv.LEDGE
    footing = "on the ground" if is_standing else f"in the air, vy {number(-mario['vy'] / 16)}"
    return (
        f"Tick {header['tick']}, {ticks_left} left. You ({MODES[header['mode']]}): x {number(x)}, "
        f"y {number(y)}, speed {number(mario['vx'] / INERTIA / 16)}, {footing}."
    )


def _describe_others(header: Record, bodies: Records, left: float, top: float) -> str:
    """List the enemies and items on the screen, nearest first, for as long as there is room."""
    mario, others = bodies[0], bodies[1 : header["count"]]
    x, y = others["x"] / 16 - left, others["y"] / 16 - top
    pipe_tops = 16 * (others["origin"] // header["columns"])
    is_in_pipe = (others["kind"] == lv.PLANT) & (others["y"] - others["height"] >= pipe_tops)
    is_on_screen = (x > -0.5) & (x < SCREEN + 0.5) & (y > 0) & (y < SCREEN + 1)
    shown = others[is_on_screen & ~is_in_pipe & (others["kind"] != lv.FIREBALL)]
    distances = np.hypot(shown["x"] - mario["x"], shown["y"] - mario["y"])
    listed: list[str] = []
    for body in shown[np.argsort(distances, kind="stable")]:
        text = describe_body(body, int(header["rows"]))
        if count_tokens("; ".join([*listed, text])) > MAX_BODY_TOKENS:
            listed.append(f"{len(shown) - len(listed)} more farther off")
            break
        listed.append(text)
    return f"Enemies and items: {'; '.join(listed)}." if listed else ""
