"""The simulation's data: tables of records, which kernels read by field name."""

from typing import Any, NamedTuple, TypeAlias

from tiltyard.core._kernels import record, small_kernel

Record: TypeAlias = Any  # one row; type checkers cannot see its fields
Table: TypeAlias = Any  # an array of rows

NONE = -1  # for any index


# An arena's settings, and how much of each table it fills.
RULES = record(
    real="tick_cost pass_mark longest_drop",
    bits="pattern_bits",
    whole="""period limit_ticks last_tick hold_ticks agent_choices
        thing_count solid_count part_count ball_end body_count
        latch_count trigger_count operation_count blackout_count topple_ticks""",
    flag="""has_hard_limit forbids_leaps places_agent_last has_moving_parts
        merges_next follows_arena""",
)

# One object. In a blueprint negative numbers mean random; placement draws them.
# `y` is its bottom. A thing with a `latch` can appear and vanish; one with an `anchor` is
# placed around that spawner; `blocker` is what kept it from being placed (NONE: the fence).
# One that `topples` has poses from `first_pose` on; its `bearer` is a toppling thing under it.
# A goal `ends_episode` if it surely does whenever it gives its reward. One that `is_removed`
# takes up room while the others are placed, so that they go where they would have gone.
THING = record(
    real="x y z rotation mass sign initial final rate",
    triple="size smallest largest colour",
    whole="""role shape tag change delay_ticks hang_ticks first_part part_end body latch
        anchor blocker count_rule first_cell cell_columns cell_rows bearer first_pose""",
    flag="""is_placed is_settled topples is_dormant is_transparent is_hidden
        is_from_operation ends_episode is_counted bounces is_removed""",
)

# A convex piece of a thing, a box or a wedge, where it now stands: rolled about its own z
# axis, then turned about y. `home` is its offset in its block's frame or else, in y alone,
# where it lands after falling by `drop`. An absent part has empty bounds.
PART = record(
    real="""min_x max_x min_z max_z min_y max_y x y z half_x half_y half_z cos sin
        roll_cos roll_sin home_x home_y home_z drop""",
    whole="thing body latch",
    flag="is_wedge is_present topples",
)

# What moves: the agent, then balls, then blocks. The position is the centre of mass; `cos` and
# `sin` are of the heading; `spin` is in radians per second, positive to the right. A sphere
# remembers the height of the `ground` below it, and that no other part is nearer than `clear`.
# A goal ends the episode if, with it, `goal_count` positive goals have been collected.
BODY = record(
    real="x y z vx vy vz cos sin spin radius ground clear inverse_mass inverse_inertia",
    whole="thing birth_tick goal_count",
    flag="is_present is_awake bounces changes_size",
)

# `goal_count` is that of the multi goals. Good goals from operations are `uncounted` in it until
# a spawner next emits. `earlier_ticks` were spent in the arenas that this one is merged with.
# To say how it ended: the `last_thing` that could have ended it, the reward lost to `heat`, and
# the `summit`, the agent's greatest height while something held it up.
STATUS = record(
    real="reward health fallen heat summit",
    bits="random",
    whole="""tick earlier_ticks paid_ticks fall_ticks frozen_until outcome
        collected goal_count uncounted last_thing""",
    flag="is_supported",
)

# The memory of one trigger, operation or thing that can vanish.
LATCH = record(real="reward_per_tick", whole="count ready_tick due_tick", flag="is_on")

# It runs its operations `delay` ticks after it is set off, and is ready again after `period`.
TRIGGER = record(whole="cause thing first_operation operation_count latch start delay period limit")

# A node in a tree of operations. Its children, or the things it spawns, are `count` rows from
# `first`; spawned things come in `copies` such runs.
OPERATION = record(real="amount weight", whole="code first count copies latch")


class Blueprint(NamedTuple):
    """An arena before anything random is drawn. Shared between episodes and never changed."""

    rules: Table
    things: Table
    triggers: Table
    operations: Table
    blackouts: Table  # ticks at which the light flips, or one negative period
    cells: Table  # of all sign boards' symbols


class Tables(NamedTuple):
    """One running arena or, with a leading axis on every table, a batch of them.

    The state is `status`, `bodies` and `latches`. Moving `parts` follow from it.
    """

    rules: Table
    status: Table
    bodies: Table
    parts: Table  # solids, then zones, then a spare row for tests of overlap
    nearby: Table  # scratch: indices of parts
    things: Table
    latches: Table
    triggers: Table
    operations: Table
    blackouts: Table
    cells: Table
    poses: Table  # each toppling wall's part, at every tick from 0 to `topple_ticks`


TABLE_TYPES = Tables(
    RULES, STATUS, BODY, PART, "i8", THING, LATCH, TRIGGER, OPERATION, "i8", "u1", PART
)


class States(NamedTuple):
    """Copies of one arena's state, along a leading axis."""

    statuses: Table
    bodies: Table
    latches: Table


@small_kernel
def copy_rows(source: Table, target: Table) -> None:
    """Copy the rows that both have. Assigning a slice would allocate."""
    for index in range(min(len(source), len(target))):
        target[index] = source[index]
