"""All that passes between a game and its compiled controllers: readings in, action slots out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# An action buffer has a whole number for each slot. 0 does nothing.
SLOTS = (
    "moveForwardDirection",  # 1 forward, 2 back
    "moveSideDirection",  # 1 left, 2 right, as are the next two
    "rotateDirection",
    "rotateTurretDirection",
    "shootMissile",  # 1 does it, as for the rest
    "placeBomb",
    "pickupBall",
    "throwBall",
)
FORWARD, SIDE, TURN, TURRET, SHOOT = range(5)
SLOT_CHOICES = (3, 3, 3, 3, 2, 2, 2, 2)

TAGS = ("Agent", "Wall", "Obstacle", *(f"Object{number}" for number in range(1, 41)))
NOTHING, AGENT, WALL, OBSTACLE, OBJECT1, OBJECT2, OBJECT3, OBJECT4 = range(-1, 7)

NO_TEAM, TEAMMATE, OPPONENT = range(3)  # a thing's relation to the agent that senses it

SENSORS = ("rays", "grid", "camera", "vision")

GAUGES = (
    "health",
    "shield",
    "ammo",
    "own_goal_ahead",  # 0 or 1, as are the rest
    "opponent_goal_ahead",
    "ball_in_hand",
    "ball_in_range",
)
HEALTH, SHIELD, AMMO, OWN_GOAL_AHEAD, OPPONENT_GOAL_AHEAD, BALL_IN_HAND, BALL_IN_RANGE = range(7)


class SensorReadings(NamedTuple):
    """What the agents of a match sense at one decision. The first axis is the agent."""

    # Ray 0 points ahead, odd rays to the right and even ones to the left.
    ray_tags: NDArray[np.int64]  # (agents, rays) an index of TAGS, or NOTHING
    ray_relations: NDArray[np.int64]  # (agents, rays)
    ray_fractions: NDArray[np.float64]  # (agents, rays) of the ray's length; 1 for a miss
    grid: NDArray[np.int64]  # (agents, x, y, relation) a bit for each tag in the cell
    gauges: NDArray[np.float64]  # (agents, gauges) NaN where the game has no such gauge
