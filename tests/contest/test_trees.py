"""What compiled trees and state machines do."""

import json
from collections import Counter

import numpy as np
import pytest

from tiltyard.contest._controllers import interface as sensing
from tiltyard.contest._controllers import program
from tiltyard.contest._controllers.dotnet_random import draw, new_stream
from tiltyard.contest._controllers.individual import BehaviourTree, Machine, State, Transition
from tiltyard.contest._controllers.interface import (
    AGENT,
    GAUGES,
    OBJECT1,
    SLOTS,
    TAGS,
    WALL,
    SensorReadings,
)
from tiltyard.contest._controllers.program import (
    compile_controllers,
    decide,
    node_counts,
    uses_grid,
)
from tiltyard.contest._controllers.tree import KINDS, TreeNode, breadth_first, looped
from tiltyard.contest._controllers.tree_reader import individuals_from_json

EVERY_TAG = range(len(TAGS))
STATUSES = {"S": program.SUCCESS, "F": program.FAILURE, "R": program.RUNNING}


def node(name, *children, **properties):
    return TreeNode(name, properties, children)


class Runner:
    """The second agent of a match, so that its nodes do not start at zero."""

    def __init__(self, controller, seed=7, by_side=True, targets=EVERY_TAG):
        controller = BehaviourTree(controller) if isinstance(controller, TreeNode) else controller
        options = program.CompileOptions(tuple(targets), by_side, decision_s=0.04)
        controllers = [BehaviourTree(looped(node("Shoot"))), controller]
        self.batch = compile_controllers(controllers, options, seed)
        self.root = self.batch.starts[1]
        self.readings = SensorReadings(
            np.full((2, 5), sensing.NOTHING),
            np.zeros((2, 5), np.int64),
            np.ones((2, 5)),
            np.zeros((2, 3, 3, 3), np.int64),
            np.full((2, len(GAUGES)), np.nan),
        )
        self.actions = np.full(len(SLOTS), 9)
        self.clock = np.float32(0)

    def tick(self):
        self.saw_agent = decide(self.batch, 1, self.readings, float(self.clock), self.actions)
        self.clock = self.clock + np.float32(0.02) + np.float32(0.02)
        return {slot: value for slot, value in zip(SLOTS, self.actions, strict=True) if value}

    def status(self):
        code = self.batch.memory[self.root, program.STATUS]
        return next(letter for letter, status in STATUSES.items() if status == code)

    def holds(self):
        self.batch.memory[:] = 0
        self.tick()
        return self.status() == "S"


def trace(root, scripts):
    """Yield each tick's status and the leaves it ran. Leaves return the letters of scripts."""
    runner = Runner(root)
    leaves = [place for place, item in enumerate(root.walk()) if item.name == "BallInHand"]
    for letters in zip(*scripts, strict=True):
        for place, letter in zip(leaves, letters, strict=True):
            row = runner.batch.code[runner.root + place]
            row[program.OPERATION], row[program.A] = program.CONSTANT, STATUSES[letter]
        before = node_counts(runner.batch, 1)
        runner.tick()
        yield (
            runner.status(),
            np.flatnonzero((node_counts(runner.batch, 1) - before)[leaves]).tolist(),
        )


def test_giants_traces_are_matched(shared):
    def take_leaves(item):
        if item["Name"] == "Leaf":
            item["Name"] = "BallInHand"
            yield item
        for child in item.get("Children", []):
            yield from take_leaves(child)

    cases = json.loads((shared / "contest/reference/bt_traces.json").read_text())
    assert len(cases) == 24
    for case in cases:
        leaves = list(take_leaves(case["tree"]))
        [individual] = individuals_from_json({"RootNode": case["tree"]}, None)
        ticks = trace(individual.controllers[0].root, [leaf["script"] for leaf in leaves])
        found = [(status, [leaves[index]["id"] for index in ran]) for status, ran in ticks]
        assert found == [(e["status"][0], e["leaves"]) for e in case["expected"]], case["name"]


LEAF = node("BallInHand")
PAIR = node("Sequencer", LEAF, LEAF)


@pytest.mark.parametrize(
    ("root", "scripts", "expected"),
    [
        (PAIR, ["SFF", "RSS"], "R01 S1 S"),
        (node("Selector", LEAF, LEAF), ["FS", "RF"], "R01 F1"),
        (node("Inverter", LEAF), ["RS"], "R0 F0"),
        (node("Succeed", LEAF), ["RF"], "R0 S0"),
        (node("Failure", LEAF), ["RS"], "R0 F0"),
        (node("Repeat", LEAF, restartOnFailure=0), ["SF"], "R0 F0"),
        (node("Repeat", LEAF, restartOnSuccess=0), ["FS"], "R0 S0"),
        (node("InterruptSelector", LEAF, PAIR), ["FRF", "SSS", "RRS"], "R012 R0 S012"),
        (node("Parallel", LEAF, LEAF), ["SF", "RS"], "R01 S1"),
        (looped(node("Parallel", LEAF, PAIR)), ["RFS", "SSS", "RRS"], "R012 R0 R012"),
        (node("Timeout", LEAF, duration=0.08), ["RRRR"], "R0 R0 R0 F"),
    ],
)
def test_inner_nodes(root, scripts, expected):
    ticks = [status + "".join(map(str, ran)) for status, ran in trace(root, scripts)]
    assert " ".join(ticks) == expected


def test_empty_composites():
    names = [name for name, kind in KINDS.items() if kind.role == "composite"]
    assert {name for name in names if Runner(node(name)).holds()} == {"Sequencer", "Parallel"}


def test_a_timeout_is_not_upset_by_a_clock_in_32_bits():
    ticks = trace(looped(node("Timeout", LEAF)), ["R" * 1500])
    assert [tick for tick, (_, ran) in enumerate(ticks) if not ran] == list(range(26, 1500, 27))


def test_the_last_write_wins_and_a_finished_tree_idles():
    turns = node("Rotate", rotateDirection=1), node("Rotate", rotateDirection=2)
    runner = Runner(node("Sequencer", *turns, node("RotateTurret", rotateDirection=1), LEAF))
    assert runner.tick() == {"rotateDirection": 2, "rotateTurretDirection": 1}
    assert runner.tick() == {}


def test_an_agent_driven_from_outside_is_left_alone():
    assert Runner(None).tick() == dict.fromkeys(SLOTS, 9)


def test_random_directions_follow_the_dotnet_stream_whatever_else_is_drawn():
    runner, stream = (
        Runner(looped(node("RandomSelector", node("Rotate", rotateDirection=3)))),
        new_stream(7),
    )
    turns = [runner.tick().get("rotateDirection", 0) for _ in range(30)]
    assert turns == [int(draw(stream) * 3) for _ in range(30)]


def test_a_random_selector_is_seeded_even_and_keeps_a_running_child():
    def choices(seed):
        actions = node("Shoot"), node("PlaceBomb"), node("ThrowBall")
        runner = Runner(looped(node("RandomSelector", *actions)), seed)
        return [next(iter(runner.tick())) for _ in range(300)]

    assert choices(1) == choices(1) != choices(2)
    assert all(70 < count < 130 for count in Counter(choices(1)).values())
    ticks = trace(node("RandomSelector", LEAF, LEAF), ["R" * 20] * 2)
    assert len({ran[0] for _, ran in ticks}) == 1


@pytest.mark.parametrize(
    ("gauge", "limits"), [("health", (2, 5, 8)), ("shield", (4, 6, 8)), ("ammo", (4, 10, 16))]
)
def test_levels(gauge, limits):
    for level, limit in enumerate([*limits, -1]):
        runner = Runner(node(f"{gauge.title()}LevelBellow", **{f"{gauge}Level": level}))
        assert not runner.holds()  # the game has no such gauge
        for value in range(21):
            runner.readings.gauges[1, GAUGES.index(gauge)] = value
            assert runner.holds() == (value <= limit)


def test_goals():
    for goal in range(2):
        runner = Runner(node("GoalAhead", goalType=goal))
        runner.readings.gauges[1, [sensing.OWN_GOAL_AHEAD, sensing.OPPONENT_GOAL_AHEAD]] = 0, 1
        assert runner.holds() == bool(goal)


@pytest.mark.parametrize(
    ("by_side", "target", "side", "ray", "team", "expected"),
    [
        (True, 1, 0, 4, 2, True),  # a wall has no team
        (True, 0, 0, 4, 0, False),
        (True, 0, 1, 0, 2, True),
        (True, 0, 1, 0, 1, False),
        (True, 0, 2, 0, 0, False),
        (True, 2, 2, 0, 0, True),
        (True, 1, 3, 0, 0, False),
        (True, 9, 2, 0, 0, False),
        (True, -1, 2, 0, 0, False),
        (False, 0, 0, 4, 0, True),
        (False, 0, 1, 2, 0, False),
        (False, 0, 1, 5, 0, False),
        (False, 0, 1, -1, 0, False),
    ],
)
def test_rays(by_side, target, side, ray, team, expected):
    test = node(
        "RayHitObject", targetGameObject=target, side=side, rayIndex=ray, targetTeamType=team
    )
    runner = Runner(test, by_side=by_side, targets=(AGENT, WALL, OBJECT1))
    runner.readings.ray_tags[1] = WALL, -1, -1, OBJECT1, AGENT
    runner.readings.ray_relations[1, 4] = sensing.OPPONENT
    assert runner.holds() == expected
    assert runner.saw_agent == (expected and target == 0)


def test_cells():
    def holds(target, x, y, team=0):
        cell = {"gridPositionX": x, "gridPositionY": y, "targetTeamType": team}
        test = node("GridCellContainsObject", targetGameObject=target, **cell)
        runner = Runner(test)
        runner.readings.grid[1, 1, 2, sensing.TEAMMATE] = 1 << AGENT
        runner.readings.grid[1, 0, 0, sensing.NO_TEAM] = 1 << TAGS.index("Object40")
        assert uses_grid(BehaviourTree(looped(test))) and not uses_grid(BehaviourTree(LEAF))
        return runner.holds()

    assert holds(0, 1, 2) and holds(0, 1, 2, team=1) and holds(42, 0, 0, team=2) and holds(-1, 2, 1)
    assert not any([holds(0, 1, 2, team=2), holds(-1, 1, 2), holds(6, 0, 0), holds(-1, 3, 0)])


def test_call_frequencies_go_by_level_and_skip_what_is_encapsulated():
    hidden = node("Encapsulator", node("Shoot"))
    tree = BehaviourTree(looped(node("Selector", node("Sequencer", LEAF, hidden), LEAF)))
    assert breadth_first(tree.root, closed="Encapsulator")[2:] == [2, 3, 7, 4, 5]


def test_a_machine_takes_the_first_open_transition_and_then_acts():
    sees = node("RayHitObject", targetGameObject=0)
    ways = Transition(2, (sees, LEAF)), Transition(1, (sees,)), Transition(2, (sees,))
    search = State("search", (node("Rotate", rotateDirection=1),), ways)
    attack = State("attack", (node("Shoot"),), (Transition(0, after_s=0.08),))
    runner = Runner(Machine((search, attack, State("unused"))))
    assert runner.tick() == {"rotateDirection": 1} and not runner.saw_agent
    runner.readings.ray_tags[1, 0] = AGENT
    assert runner.tick() == {"shootMissile": 1} and runner.saw_agent
    assert [runner.tick(), runner.tick()] == [{"shootMissile": 1}, {"rotateDirection": 1}]
    assert node_counts(runner.batch, 1).tolist() == [4, 2, 0, 2, 1, 1, 2, 0, 1, 2, 2, 1, 2, 0]
