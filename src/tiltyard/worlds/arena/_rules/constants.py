"""The numbers of the arena. Lengths are in arena units and times in seconds unless named."""

from enum import IntEnum

SIDE = 40.0
TICK_S = 0.02
TICKS_PER_TIME_UNIT = 5  # of `timeLimit` and `blackouts`
GRAVITY = 9.81

# Unity's objects come to rest 0.01 inside the floor. Here the floor is at 0, so everything
# starts that much higher, and the agent's height is reported that much lower.
FLOOR_SINK = 0.01
SPAWN_LIFT = 0.01 + FLOOR_SINK
SIZE_FACTOR = 0.999  # so that objects which just touch do not overlap
ZONE_CENTRE_Y = -0.15  # of death and hot zones

AGENT = 0  # its index among the bodies
AGENT_RADIUS = 0.5
THRUST = 1.0  # speed added per tick
TURN_DEGREES = 2.0  # per tick
BRAKE = 0.9
AGENT_DRAG = 0.968
AGENT_FRICTION = 0.6
FULL_HEALTH = 100.0
SUPPORT_NORMAL_Y = 0.3  # a contact steeper than this is a wall, not a surface

BALL_DRAG = 0.999
LEAST_RADIUS = 0.05  # of a goal that changes size
LAUNCH_SPEED = 10.0
BLOCK_FRICTION = 0.425
TOUCH_GAP = 0.02  # things this close have touched
LANDING_RATE = 0.8  # fraction of the gap to the floor that may close in one tick

HOT_ZONE_FACTOR = 10.0
LEAST_HOT_COST = 0.001
REWARD_TOLERANCE = 1e-9
NO_MARK = -1e9  # a pass mark that every total reaches

# What the motion kernels guarantee. Arguments that a task is impossible rest on these.
MAX_SUBSTEP = 0.2
MAX_OVERLAP = 0.005  # between the agent and a fixed solid
MAX_STRETCH = 1.03  # how much contacts can lengthen a move, beside MAX_OVERLAP
MAX_RISE_SPEED = 9.0  # above what ramps give: the best single one gives 7.6

# What tells a leap from driving. The bounds for an arena without leaps rest on these.
PROBE_RADIUS = 0.49  # it meets any edge that can carry the agent, and no wall beside it
FLYING_HEIGHT = 0.7  # of the agent's centre above the ground

STAY, FORWARD, BACK = range(3)
STRAIGHT, RIGHT, LEFT = range(3)
ACTION_COUNT = 9  # 3 x move + turn

# Shapes of things.
SPHERE, BOX, WEDGE, ARCH, L_SHAPE, J_SHAPE, U_SHAPE, OPEN_BOX, TREE = range(9)
# Roles of things. Solids fall at the start and then stay; fixtures stay where they are put.
PLAYER, SOLID, FIXTURE, BLOCK, GOAL, DEATH_ZONE, HOT_ZONE, DATA_ZONE = range(8)
# How a goal changes with age.
STEADY, CHANGES_VALUE, CHANGES_SIZE = range(3)
# A goal's count: how many positive goals must have been collected for it to end the episode.
NO_GOALS, ONE_GOAL, ALL_GOOD_GOALS, ALL_BAD_MULTIS = range(4)
# The cells of a sign board. EITHER is drawn at reset.
DARK, LIGHT, EITHER = range(3)
# What sets off a trigger.
ON_ENTRY, ON_TOUCH, ON_TIMER = range(3)
# Operations. With EMIT a spawner counts a goal, which SPAWN lets out then or later.
NOTHING, END, GRANT, GRANT_PER_TICK, FREEZE, TOGGLE, SPAWN, PICK_ONE, LIMIT, EMIT = range(10)
# How an episode stands. Only FINISHED, by a goal or a zone, can lead on to a merged arena.
# LEAPT, where leaps are forbidden, never passes.
RUNNING, FINISHED, EXHAUSTED, CUT_OFF, LEAPT = range(5)


class Tag(IntEnum):
    """What a ray can report, in the order of the `animalai` package's one-hot vector."""

    ARENA = 0
    IMMOVABLE = 1
    MOVABLE = 2
    GOOD_GOAL = 3
    GOOD_GOAL_MULTI = 4
    BAD_GOAL = 5
    GOAL_SPAWNER = 6
    DEATH_ZONE = 7
    HOT_ZONE = 8
    RAMP = 9  # unused: Animal-AI 4.3.1 tags ramps as immovable
    PILLAR_BUTTON = 10
    SIGN = 11
    DECOY_GOAL = 12
    DECOY_GOAL_BOUNCE = 13
    HOLLOW_BOX = 14
    BAD_GOAL_MULTI = 15
    DATA_ZONE = 16
