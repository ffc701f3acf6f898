"""The kernels through which Python steps and reads a batch."""

from tiltyard.core._kernels import kernel
from tiltyard.worlds.arena._rules.bodies import pose_parts
from tiltyard.worlds.arena._rules.constants import AGENT, FLOOR_SINK, RUNNING
from tiltyard.worlds.arena._rules.loading import tables_at
from tiltyard.worlds.arena._rules.records import Table, Tables
from tiltyard.worlds.arena._rules.rules import step
from tiltyard.worlds.arena._rules.vectors import turned, velocity


@kernel
def step_all(
    batch: Tables, start: int, stop: int, actions: Table, rewards: Table, outcomes: Table
) -> None:
    for slot in range(start, stop):
        status = batch.status[slot, 0]
        before = status.reward
        step(tables_at(batch, slot), actions[slot])
        rewards[slot], outcomes[slot] = status.reward - before, status.outcome


@kernel
def read_vectors(
    statuses: Table, bodies: Table, health: Table, velocities: Table, positions: Table
) -> None:
    """Fill in each agent's health, its velocity in its own frame, and its position."""
    for slot in range(len(health)):
        agent = bodies[slot, AGENT]
        health[slot, 0] = statuses[slot, 0].health
        own = turned(velocity(agent), agent.cos, -agent.sin)
        velocities[slot, 0], velocities[slot, 1], velocities[slot, 2] = own
        positions[slot, 0], positions[slot, 2] = agent.x, agent.z
        positions[slot, 1] = agent.y - FLOOR_SINK


@kernel
def roll_out(batch: Tables, actions: Table, bodies: Table, statuses: Table, latches: Table) -> int:
    """Play actions in slot 0 and keep the state after each. Return how many were played."""
    sim = tables_at(batch, 0)
    for frame in range(len(actions)):
        if sim.status[0].outcome != RUNNING:
            return frame
        step(sim, actions[frame])
        statuses[frame] = sim.status[0]
        for index in range(bodies.shape[1]):
            bodies[frame, index] = sim.bodies[index]
        for index in range(latches.shape[1]):
            latches[frame, index] = sim.latches[index]
    return len(actions)


@kernel
def refresh(batch: Tables, slot: int) -> None:
    """Make the parts follow a state that was written from outside."""
    pose_parts(tables_at(batch, slot))
