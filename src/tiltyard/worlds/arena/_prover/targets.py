"""What is worth going to in an arena, and where and when it can be met."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._prover.fields import NO_WAY, Balls, Navigator
from tiltyard.worlds.arena._prover.forecast import Forecast
from tiltyard.worlds.arena._prover.rewards import best_value
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, LAYERS
from tiltyard.worlds.arena._rules.constants import AGENT, GOAL, ON_TIMER
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables

MAX_TARGETS = 40
TICKS_PER_UNIT, TICKS_PER_LEG = 2.6, 20  # a brisk pace among obstacles
SAMPLE_TICKS = 4
LEAST_TICKS_PER_UNIT = 1.9
STILL = 0.05  # a ball that stays this near to where it ends is not moving


@dataclass(frozen=True, slots=True)
class Target:
    """A goal to collect or a trigger to set off."""

    places: Balls  # where it can be touched, in order of time
    value: float = 0.0
    ends_episode: bool = False
    counts: bool = False  # toward the number of goals that ends the episode
    body: int = NONE
    latch: int = NONE
    count: int = 0  # the latch's count now, or the tick at which the body appears
    due: int = 0
    last: int = 2**31
    is_moving: bool = False


def standing_place(sim: Tables, navigator: Navigator) -> Balls:
    """Return the agent as a small ball on the ground below it."""
    agent = sim.bodies[AGENT]
    cell = int(agent["x"] / CELL) * CELLS + int(agent["z"] / CELL)
    spots = navigator.terrain.spots[cell * LAYERS :][: navigator.terrain.layer_counts[cell]]
    ground = spots["height"][spots["height"] < agent["y"]].max(initial=0)
    return np.array([[agent["x"], ground + 0.5, agent["z"], 0, 0]])


def hazards_of(sim: Tables, future: Forecast) -> NDArray[np.bool_]:
    """Tell, for each body, whether it is a resting goal that must not be touched in passing."""
    things, last = sim.things[sim.bodies["thing"]], future.bodies[-1]
    is_resting = last["is_present"] & (np.hypot(last["vx"], last["vz"]) < STILL)
    return np.asarray(is_resting & (things["ends_episode"] | (things["sign"] < 0)))


def find_targets(
    sim: Tables, future: Forecast, navigator: Navigator, reach: Table, *, is_patient: bool
) -> list[Target]:
    things, first, agent = sim.things[sim.bodies["thing"]], future.bodies[0], sim.bodies[AGENT]
    values = {
        body: best_value(things[body])
        for body in np.flatnonzero(future.bodies["is_present"].any(axis=0)).tolist()
        if things[body]["role"] == GOAL
    }
    # A small penalty that ends the episode can cost less than waiting does.
    wanted = [b for b, value in values.items() if value > (-1 if things[b]["ends_episode"] else 0)]
    apart = np.hypot(first["x"] - agent["x"], first["z"] - agent["z"])
    wanted.sort(key=lambda body: (not first[body]["is_present"], -values[body], apart[body]))
    return [_goal(b, things[b], future, navigator, reach, is_patient) for b in wanted[:MAX_TARGETS]]


def trigger_targets(sim: Tables) -> Iterator[Target]:
    """Yield the buttons, and the data zones that do something."""
    for trigger in sim.triggers:
        part = sim.parts[sim.things[trigger["thing"]]["first_part"]]
        if trigger["cause"] != ON_TIMER and trigger["operation_count"] and part["is_present"]:
            latch = sim.latches[trigger["latch"]]
            yield Target(
                _outline(part),
                latch=trigger["latch"],
                count=latch["count"],
                due=latch["ready_tick"],
            )


def _goal(
    body: int, thing: Record, future: Forecast, navigator: Navigator, reach: Table, is_patient: bool
) -> Target:
    frames = np.flatnonzero(future.bodies["is_present"][:, body])
    frames = np.append(frames[:-1:SAMPLE_TICKS], frames[-1])
    track, ticks = future.bodies[frames, body], future.first_tick + frames
    places = np.column_stack([*(track[k] for k in ("x", "y", "z", "radius")), np.zeros(len(track))])
    is_elsewhere = np.abs(places[:, :3] - places[-1, :3]).max(axis=1) > STILL
    stop = np.flatnonzero(is_elsewhere).max(initial=-1) + 1
    stops = future.ends_at_rest or stop < len(places) - 10
    places, ticks = places[: stop + 1], ticks[: stop + 1]

    distances = navigator.distances(reach, places)
    soonest = future.first_tick + TICKS_PER_LEG + LEAST_TICKS_PER_UNIT * distances
    in_time = (distances < NO_WAY) & (soonest <= ticks)
    rests_in_reach = stops and distances[-1] < NO_WAY
    is_chased = in_time[:-1].any() and not (is_patient and rests_in_reach)
    first = int(np.argmax(in_time)) if is_chased else len(places) - 1
    due = int(ticks[first]) if is_chased or stops else 0
    if is_patient and thing["final"] > thing["initial"] and thing["rate"]:
        ripening = (thing["final"] - thing["initial"]) / thing["rate"]
        due = max(due, int(track["birth_tick"][0] + thing["delay_ticks"] + ripening))
    is_fleeting = is_chased and stops and not rests_in_reach
    return Target(
        places[in_time | (np.arange(len(places)) == stop) * rests_in_reach]
        if is_chased
        else places[-1:],
        value=best_value(thing),
        ends_episode=bool(thing["ends_episode"]),
        counts=bool(thing["sign"] > 0),
        body=body,
        count=int(track["birth_tick"][0]),
        due=max(due, int(track["birth_tick"][0] + thing["hang_ticks"])),
        last=int(ticks[distances < NO_WAY][-1]) + 15 if is_fleeting else 2**31,
        is_moving=bool(is_chased),
    )


def _outline(part: Record) -> Balls:
    """Return small balls around a box's foot, just outside it."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    square = np.column_stack([np.cos(angles), np.sin(angles)])
    square /= np.abs(square).max(axis=1, keepdims=True)
    across, forward = (square * [part["half_x"] + 0.05, part["half_z"] + 0.05]).T
    places = np.zeros((len(angles), 5))
    places[:, 0] = part["x"] + across * part["cos"] + forward * part["sin"]
    places[:, 1] = max(part["min_y"], 0) + 0.45
    places[:, 2] = part["z"] + forward * part["cos"] - across * part["sin"]
    places[:, 3] = 0.1
    return places
