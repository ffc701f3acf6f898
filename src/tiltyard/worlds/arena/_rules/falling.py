"""Raised walls on their way down. They all follow one clock, which the agent can hold up."""

from tiltyard.core._kernels import inner_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.bodies import is_buried, lift_clear, pose_parts, wake_all
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, GRAVITY, TICK_S
from tiltyard.worlds.arena._rules.geometry import distance_to, touches
from tiltyard.worlds.arena._rules.records import NONE, Record, Tables
from tiltyard.worlds.arena._rules.vectors import along, move_to, position


@inner_kernel
def lower_walls(sim: Tables) -> None:
    """Let raised walls fall on, unless one would come down on the agent: then they wait."""
    rules, status, agent = sim.rules[0], sim.status[0], sim.bodies[AGENT]
    before, start = status.fallen, position(agent)
    status.fall_ticks += 1
    status.fallen = GRAVITY / 2 * (status.fall_ticks * TICK_S) ** 2
    pose_parts(sim)
    for part in sim.parts[: rules.solid_count]:
        is_falling = part.topples or (part.body == NONE and part.drop > before)
        is_hit = is_falling and touches(agent, part, AGENT_RADIUS - const.MAX_OVERLAP)
        if is_hit and not (part.topples and _carry(sim, part, agent)):
            move_to(agent, start)
            status.fallen = before
            status.fall_ticks -= 1
            pose_parts(sim)
            return
    if status.fall_ticks == rules.topple_ticks:
        # A goal that could not roll out from under a wall comes up through it.
        for ball in sim.bodies[AGENT + 1 : rules.ball_end]:
            if ball.is_present:
                lift_clear(sim, ball)
    wake_all(sim)


@inner_kernel
def _carry(sim: Tables, wall: Record, agent: Record) -> bool:
    """Raise an agent with the wall that it stands on. Tell whether that frees it."""
    distance, away = distance_to(wall, position(agent))
    move_to(agent, along(position(agent), away, AGENT_RADIUS - distance))
    return away.y > const.SUPPORT_NORMAL_Y and not is_buried(sim, agent)
