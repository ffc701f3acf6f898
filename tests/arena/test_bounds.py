"""Wild play on random arenas stays inside the bounds from which `impossible` is argued."""

import numpy as np
import pytest
from arenas import WORLD, item, task

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.flood import CELL, UNREACHED
from tiltyard.worlds.arena._prover.forecast import forecast
from tiltyard.worlds.arena._prover.pushing import find_regions
from tiltyard.worlds.arena._prover.reach import find_reach

PLAYS = 40


def scatter(rng, count, names, heights, lifts):
    for _ in range(count):
        at = (rng.uniform(8, 32), float(rng.choice(lifts)), rng.uniform(6, 28))
        size = (
            rng.uniform(0.1, 12),
            float(rng.choice(heights)),
            rng.uniform(0.1, 6),
        )
        yield item(str(rng.choice(names)), at, size, rng.uniform(0, 360))


def landed(at, *scenery):
    agent = item("Agent", at, turn=None, frozenAgentDelays=[1])
    batch = Batch.playing(task(agent, *scenery), 0, WORLD.read_options({"decisionPeriod": 1}))
    batch.play([0] * 70)
    while not batch.status()["is_supported"] and not batch.status()["outcome"]:
        batch.play([0])
    return batch


def reach_of(batch, **options):
    sim = batch.slot_tables()
    return find_reach(sim, sim.bodies[0].copy(), batch.status()["tick"], sim.bodies[:0], **options)


def wild_plays(batch, rng, holds=(3, 12), turns=50):
    start = batch.snapshot()
    for _ in range(PLAYS):
        batch.restore(start)
        actions = rng.choice([3, 3, 3, 4, 5, 6, 1], turns).repeat(rng.integers(*holds, turns))
        yield batch.roll_out(actions)


def cells_of(track):
    return (track["x"] / CELL).astype(int), (track["z"] / CELL).astype(int)


def assert_within(reach, play):
    # The first two ticks finish the landing, and the last may be past a fatal touch.
    track = play.bodies[2:-2, 0]
    cells = cells_of(track)
    assert (reach.steps[cells] != UNREACHED).all() and not reach.is_fatal[cells].any()
    assert (track["y"] <= reach.ceiling[cells]).all()


@pytest.mark.parametrize("seed", range(12))
def test_the_agent_stays_within_its_reach(seed):
    rng = np.random.default_rng(seed)
    names = ["Wall", "Wall", "Ramp", "Ramp", "DeathZone", "CylinderTunnel"]
    heights = [0.1, 0.3, 0.45, 0.5, 1, 3, 9]
    scenery = scatter(rng, rng.integers(1, 7), names, heights, lifts=(0, 0, 0, 0.6))
    batch = landed((20, float(rng.choice([0, 0, 4])), 3), *scenery)
    reach = reach_of(batch)
    for play in wild_plays(batch, rng):
        assert_within(reach, play)
        for body, tick in zip(play.bodies[:-3:20, 0], play.statuses["tick"][::20], strict=False):
            distance = reach.least_distance(body["x"], body["y"], body["z"], 0)
            assert reach.earliest_tick(distance) <= tick


@pytest.mark.parametrize("size", [(2, 2, 40), (40, 0.6, 5), (4, 3, 4), (1, 8, 14), (7, 1, 7)])
def test_a_drop_from_the_starting_platform_stays_below_the_ceiling(size):
    batch = landed((20, size[1], 20), item("Wall", (20, 20), size))
    reach, rng = reach_of(batch), np.random.default_rng(0)
    assert reach.ceiling.min() < 0.51
    for holds in ((2, 8), (5, 40)):
        for play in wild_plays(batch, rng, holds, turns=20):
            assert_within(reach, play)


def arena_with_blocks(rng):
    """Blocks and a goal on the agent's side of a wall with a gap. More goals and a ramp beyond."""
    gap, thickness, height = rng.uniform(0.3, 2), rng.choice([0.1, 1]), rng.choice([0.5, 3])
    size = (20 - gap / 2, float(height), float(thickness))
    items = [item("Wall", (x, 24), size) for x in (size[0] / 2, 40 - size[0] / 2)]
    for x in (14, 20, 26):
        size = (rng.uniform(0.5, 3), 1, rng.uniform(0.5, 4))
        name = str(rng.choice(["LightBlock", "LightBlock", "HeavyBlock", "UBlock"]))
        items.append(item(name, (x, 19), size, rng.uniform(0, 360)))
    items += [item("DecoyGoalMulti", at, 1) for at in ((17, 22.5), (20, 27), (9, 25.5))]
    if rng.random() < 0.3:
        items.append(item("Ramp", (30, 32), (4, 1, 4), rng.uniform(0, 360)))
    if rng.random() < 0.4:
        return landed((20, 1, 2), item("Wall", (20, 2), (2, 1, 2)), *items)
    return landed((20, 12), *items)


def assert_within_regions(regions, sim, play):
    for body in range(1, len(sim.bodies)):
        track, parts = play.bodies[:, body], sim.parts[sim.parts["body"] == body]
        assert np.ptp(track["y"]) < 0.01
        if body not in regions:
            assert np.ptp(track["x"]) == np.ptp(track["z"]) == 0
        elif len(parts) <= 1:
            assert regions[body][0].cells[cells_of(track)].all()
        else:
            assert all(r.cells[cells_of(p)] for r, p in zip(regions[body], parts, strict=True))


def test_blocks_and_the_goals_that_they_push_stay_within_their_regions():
    rng, bounded = np.random.default_rng(0), 0
    for _ in range(18):
        batch = arena_with_blocks(rng)
        reach = reach_of(batch, is_mortal=False, is_shoved=True)
        if regions := find_regions(forecast(batch.snapshot(), 500), reach):
            bounded += 1
            for play in wild_plays(batch, rng, turns=100):
                assert_within(reach, play)
                assert_within_regions(regions, batch.slot_tables(), play)
    assert bounded >= 6


def hilly_arena(rng):
    """A ramp ahead of the agent, and walls and death zones that it might leap."""
    ramp = item("Ramp", (20, 9), (8, float(rng.choice([0.6, 1.5, 3])), 4), 180)
    scenery = scatter(rng, 5, ["Wall", "Wall", "DeathZone"], [0.5, 0.75, 1, 1.5, 2], lifts=(0,))
    return landed((20, 3), ramp, *scenery)


@pytest.mark.parametrize("seed", range(3))
def test_an_agent_that_may_not_leap_stays_within_its_smaller_reach(seed):
    rng = np.random.default_rng(seed)
    batch = hilly_arena(rng)
    reach = reach_of(batch, can_leap=False)
    assert reach.is_fatal.sum() > reach_of(batch).is_fatal.sum()
    with batch.allowing_leaps(False):
        for play in wild_plays(batch, rng):
            assert_within(reach, play)


@pytest.mark.parametrize("seed", range(3))
def test_the_reach_from_the_middle_of_a_drive_holds_what_follows(seed):
    rng = np.random.default_rng(seed)
    batch = hilly_arena(rng)
    batch.play([3] * int(rng.integers(5, 30)))
    while not batch.status()["is_supported"] and not batch.status()["outcome"]:
        batch.play([0])
    reach = reach_of(batch)
    for play in wild_plays(batch, rng):
        assert_within(reach, play)
