"""A tool's call as buttons, tick by tick. The text view and its expert's model both follow it."""

from typing import Any, TypeAlias

import numpy as np

from tiltyard.core._kernels import kernel, record, small_kernel
from tiltyard.core._text import ToolCall
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.moves import RUN_PUSH
from tiltyard.worlds.mario._game.state import Record, Records

Command: TypeAlias = Any

# `hold` is the ticks of the jump button. One that `brakes` chooses its own buttons.
COMMAND = record(whole="buttons ticks hold elapsed", flag="brakes")
DIRECTIONS = {"right": st.RIGHT, "left": st.LEFT, "none": 0}
MAX_TICKS, FULL_HOLD = 60, 8
DONE = -1
SETTLED_TICK = 2  # at which Mario, who starts just above the ground, first touches it


def command_of(call: ToolCall) -> Records:
    """Return an array of one. Arguments that the call lacks are the tools' defaults."""
    given = call.arguments
    buttons = DIRECTIONS[given.get("direction", "none")]
    buttons |= st.RUN * given.get("run", False) | st.DOWN * given.get("duck", False)
    hold = given.get("hold", FULL_HOLD) if call.name == "jump" else 0
    return np.array(
        [(buttons, given.get("ticks", MAX_TICKS), hold, 0, call.name == "stop")], COMMAND
    )


@small_kernel
def next_buttons(header: Record, mario: Record, command: Command) -> int:
    """Return the next tick's action, or DONE, and count the tick as `elapsed`."""
    if header.status != st.RUNNING:
        return DONE
    if header.freeze:  # nothing moves while Mario grows or shrinks
        return 0
    if command.brakes:
        is_over = mario.grounded and mario.vx == 0
    else:
        is_over = mario.grounded and not header.was_grounded and header.tick > SETTLED_TICK
    if command.elapsed == command.ticks or (command.elapsed and is_over):
        return DONE
    is_landing = (mario.grounded or header.tick < SETTLED_TICK) and not header.jump_ready
    if command.hold and not command.elapsed and is_landing:  # the button has to be released first
        return int(command.buttons)
    command.elapsed += 1
    if command.brakes and abs(mario.vx) >= 0.5:
        return (st.LEFT if mario.vx > 0 else st.RIGHT) | st.RUN * int(abs(mario.vx) > RUN_PUSH)
    return int(command.buttons | st.JUMP * (command.elapsed <= command.hold))


@kernel
def next_action(headers: Records, bodies: Records, commands: Records) -> int:
    """`next_buttons` of each array's first row, for callers in Python."""
    return next_buttons(headers[0], bodies[0], commands[0])
