"""The parts of a step that all games share: decisions, movement, the clock and spawning."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.dotnet_random import draw
from tiltyard.contest._controllers.interface import AGENT, FORWARD, NOTHING, OBJECT1, SIDE, TURN
from tiltyard.contest._controllers.program import ControllerBatch, decide
from tiltyard.contest._games.geometry import direction, length, meets_square, solid_at
from tiltyard.contest._games.scene import NOBODY, Record, Scene
from tiltyard.contest._games.sensors import sense
from tiltyard.core._kernels import inner_kernel, kernel

ActionLog = NDArray[np.float32]  # (decisions, agents, slots) of efforts; empty to keep nothing
ANY_ITEM = NOTHING


@kernel
def choose_actions(scene: Scene, batch: ControllerBatch, action_log: ActionLog) -> None:
    """Sense, and have each tree and state machine choose its action."""
    sense(scene)
    clock = scene.clock[0]
    for agent in range(len(scene.efforts)):
        me, discrete_actions = scene.bodies[agent], scene.discrete_actions[agent]
        if me.is_present and me.is_compiled:
            me.sightings += decide(batch, agent, scene.readings, clock.time_s, discrete_actions)
            for slot in range(len(discrete_actions)):
                choice = discrete_actions[slot]
                scene.efforts[agent, slot] = int(choice == 1) - int(choice == 2)
        if clock.decisions < len(action_log):
            for slot in range(len(discrete_actions)):
                action_log[clock.decisions, agent, slot] = scene.efforts[agent, slot]


@kernel
def begin_decision(scene: Scene) -> None:
    clock = scene.clock[0]
    clock.decisions += 1
    clock.until_decision = clock.interval
    for agent in range(len(scene.efforts)):
        me = scene.bodies[agent]
        if me.is_present and not me.is_compiled:  # it gets what a tree that asked would get
            for tag in scene.readings.ray_tags[agent]:
                if tag == AGENT:
                    me.sightings += 1
                    break


@kernel
def tick_clock(scene: Scene) -> None:
    clock = scene.clock[0]
    clock.step += 1
    clock.until_decision -= 1
    clock.time_s = time_after(scene, clock.step_s)


@inner_kernel
def time_after(scene: Scene, seconds: float) -> float:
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
def move_direction(scene: Scene, agent: int) -> tuple[float, float]:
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


@inner_kernel
def place(body: Record, x: float, y: float) -> None:
    """Bring a body in. Queries see it at once, as they do anything new."""
    body.x = body.seen_x = x
    body.y = body.seen_y = y
    body.is_present = True


@kernel
def reset_pose(body: Record) -> None:
    """Return a body to where it was laid out. Queries see that from the next step."""
    body.x, body.y, body.heading, body.aim = body.home_x, body.home_y, body.home_heading, 0.0


@kernel
def scatter(
    scene: Scene,
    index: int,
    half_span: float,
    from_agents: float,
    from_items: float,
    item_tag: int,
    is_square: bool,
    tries: int,
) -> None:
    """Place a body at random, clear of solids and this far from agents and from items.

    Only items with `item_tag` count, unless it is ANY_ITEM. With `is_square` a heading is drawn
    too, and a unit square must fit. The last try stands regardless.
    """
    body = scene.bodies[index]
    x = y = 0.0
    for _ in range(tries):
        x = (2 * draw(scene.stream) - 1) * half_span
        y = (2 * draw(scene.stream) - 1) * half_span
        if is_square:
            body.heading = (90 - 360 * draw(scene.stream)) % 360
            is_clear = _square_fits(scene, index, x, y)
        else:
            is_clear = solid_at(scene.bodies, x, y, body.radius, index) == NOBODY
        if is_clear and _keeps_away(scene, x, y, from_agents, from_items, item_tag):
            break
    place(body, x, y)


@inner_kernel
def _square_fits(scene: Scene, index: int, x: float, y: float) -> bool:
    heading = scene.bodies[index].heading
    for body in scene.bodies:
        if body.is_present and body.is_solid and meets_square(body, x, y, 1.0, heading):
            return False
    return True


@inner_kernel
def _keeps_away(
    scene: Scene, x: float, y: float, from_agents: float, from_items: float, item_tag: int
) -> bool:
    for body in scene.bodies:
        is_item = body.tag >= OBJECT1 and not body.is_solid and item_tag in (body.tag, ANY_ITEM)
        least = from_agents if body.tag == AGENT else from_items if is_item else 0.0
        if body.is_present and length(body.x - x, body.y - y) < least:
            return False
    return True
