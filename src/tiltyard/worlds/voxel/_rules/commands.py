"""The one form to which all three action spaces reduce. The caller checks actions first."""

from typing import Any, TypeAlias

import numpy as np

from tiltyard.core._kernels import record

Command: TypeAlias = Any  # one row
Commands: TypeAlias = Any  # an array of rows

# A `colour` of 0 keeps the selected one.
COMMAND = record(real="back right up yaw pitch", whole="colour", flag="breaks places")

# The discrete actions. Colour c is selected by SELECT + c - 1.
NOTHING, FORWARD, BACK, LEFT, RIGHT, JUMP, SELECT = range(7)
TURN_LEFT, TURN_RIGHT, LOOK_DOWN, LOOK_UP, BREAK, PLACE = range(12, 18)
TURN_DEGREES = 5.0


def _walking_table() -> Commands:
    table = np.zeros(PLACE + 1, COMMAND)
    table["back"][[FORWARD, BACK]] = table["right"][[LEFT, RIGHT]] = -1, 1
    table["up"][JUMP] = 1
    table["colour"][SELECT:TURN_LEFT] = range(1, 7)
    table["yaw"][[TURN_LEFT, TURN_RIGHT]] = -TURN_DEGREES, TURN_DEGREES
    table["pitch"][[LOOK_DOWN, LOOK_UP]] = -TURN_DEGREES, TURN_DEGREES
    table["breaks"][BREAK] = table["places"][PLACE] = True
    return table


WALKING = _walking_table()  # `WALKING.take(actions)` gives the commands of discrete actions


def to_commands(mode: str, action: Any) -> Commands:
    """Reduce a checked action, or a batch of n, to commands of shape (1,) or (n,)."""
    if mode == "walking":
        return WALKING.take(action if isinstance(action, np.ndarray) else [action])
    turns = np.reshape(action["camera"], (-1, 2))
    commands = np.zeros(len(turns), COMMAND)
    commands["yaw"], commands["pitch"] = turns.T
    if mode == "flying":
        movement, placement = np.reshape(action["movement"], (-1, 3)), np.array(action["placement"])
        commands["back"], commands["right"], commands["up"] = movement.T
        commands["colour"] = action["inventory"]
        commands["places"], commands["breaks"] = placement == 1, placement == 2
    else:
        commands["back"] = np.subtract(action["back"], action["forward"], dtype=float)
        commands["right"] = np.subtract(action["right"], action["left"], dtype=float)
        commands["up"], commands["colour"] = action["jump"], action["hotbar"]
        commands["breaks"], commands["places"] = action["attack"], action["use"]
    return commands
