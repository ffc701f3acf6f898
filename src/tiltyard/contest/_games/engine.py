"""The parts of a step that all games share: decisions, movement, the clock and the snapshot."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.program import Minds
from tiltyard.contest._controllers.senses import AGENT, FORWARD, SIDE, TURN
from tiltyard.contest._controllers.tick import decide
from tiltyard.contest._games.geometry import direction, length, solid_at
from tiltyard.contest._games.scene import NOBODY, Record, Scene
from tiltyard.contest._games.sensors import sense
from tiltyard.core._kernels import inner_kernel, kernel

Tape = NDArray[np.float32]  # (decisions, agents, slots) of efforts; without rows it keeps nothing


@kernel
def think(scene: Scene, minds: Minds, tape: Tape) -> None:
    """Sense, and have each tree and state machine choose its action."""
    sense(scene)
    clock = scene.clock[0]
    for agent in range(len(scene.efforts)):
        me, buttons = scene.bodies[agent], scene.buttons[agent]
        if me.is_present and me.is_compiled:
            me.sightings += decide(minds, agent, scene.senses, clock.time_s, buttons)
            for slot in range(len(buttons)):
                scene.efforts[agent, slot] = int(buttons[slot] == 1) - int(buttons[slot] == 2)
        if clock.decisions < len(tape):
            for slot in range(len(buttons)):
                tape[clock.decisions, agent, slot] = scene.efforts[agent, slot]


@kernel
def begin_decision(scene: Scene) -> None:
    clock = scene.clock[0]
    clock.decisions += 1
    clock.until_decision = clock.interval
    for agent in range(len(scene.efforts)):
        me = scene.bodies[agent]
        if me.is_present and not me.is_compiled:  # it gets what a tree that asked would get
            for tag in scene.senses.ray_tags[agent]:
                if tag == AGENT:
                    me.sightings += 1
                    break


@kernel
def tick_clock(scene: Scene) -> None:
    clock = scene.clock[0]
    clock.step += 1
    clock.until_decision -= 1
    clock.time_s = later(scene, clock.step_s)


@inner_kernel
def later(scene: Scene, seconds: float) -> float:
    """Return a time to come. Unity's clocks are 32-bit sums, which can shift it by a step."""
    return float(np.float32(scene.clock[0].time_s) + np.float32(seconds))


@kernel
def end_step(scene: Scene) -> bool:
    """Take the snapshot for the next step. Return whether a decision or the end has come."""
    for body in scene.bodies:
        body.seen_x, body.seen_y = body.x, body.y
    clock = scene.clock[0]
    clock.is_over |= clock.step >= clock.limit
    return bool(clock.is_over or clock.until_decision <= 0)


@kernel
def try_move(scene: Scene, index: int, dx: float, dy: float, degrees: float) -> bool:
    """Move and turn a disc, unless it would then overlap something solid. Nothing slides."""
    me = scene.bodies[index]
    x, y = np.float32(me.x + dx), np.float32(me.y + dy)
    if solid_at(scene.bodies, float(x), float(y), me.radius, index) != NOBODY:
        return False
    me.x, me.y, me.heading = x, y, (me.heading + degrees) % 360
    return True


@inner_kernel
def wish(scene: Scene, agent: int) -> tuple[float, float]:
    """Return where an agent's forward and side efforts point, at most 1 long."""
    ahead, left = float(scene.efforts[agent, FORWARD]), float(scene.efforts[agent, SIDE])
    dx, dy = direction(scene.bodies[agent].heading)
    scale = 1 / max(length(ahead, left), 1.0)
    return (ahead * dx - left * dy) * scale, (ahead * dy + left * dx) * scale


@kernel
def drive(scene: Scene, agent: int, speed: float, degrees_per_s: float) -> None:
    """Carry out an agent's forward and turning efforts for one step."""
    step_s = scene.clock[0].step_s
    dx, dy = direction(scene.bodies[agent].heading)
    distance = scene.efforts[agent, FORWARD] * speed * step_s
    turn = scene.efforts[agent, TURN] * degrees_per_s * step_s
    try_move(scene, agent, dx * distance, dy * distance, turn)


@inner_kernel
def visit_sector(agent: Record, side: float, columns: int, rows: int) -> None:
    """Set the bit of the sector that holds the agent, in a grid centred on the origin."""
    column, row = agent.x / side + columns / 2, agent.y / side + rows / 2
    if 0 <= column < columns and 0 <= row < rows:
        agent.sectors |= 1 << int(row) * columns + int(column)
