"""Binding by search, goals, plans, bounds and repairs."""

from itertools import permutations

import numpy as np
import pytest
from flat import ID, acts, flat, wander
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.worlds.household._binding import bind_by_search, bind_ids
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._goal import read_goal
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._planner import find_plan
from tiltyard.worlds.household._program import ProgramError, parse_program
from tiltyard.worlds.household._prover import refute
from tiltyard.worlds.household._resolver import repair
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import DIALECTS
from tiltyard.worlds.household._verbs import Act

CATALOGUE = load_catalogue()
CUPS = (21, 22, 23)


def with_cups(count=3):
    """Return the flat with cups, of which all but the last are shut in the fridge."""
    graph = flat()
    for cup in range(21, 21 + count):
        graph.nodes[cup] = Node(cup, "cup", properties=frozenset({"GRABBABLE"}))
        graph.edges |= {(cup, "INSIDE", ID["kitchen"]), (cup, "INSIDE", ID["fridge"])}
    graph.edges.remove((cup, "INSIDE", ID["fridge"]))
    return graph


def search(text, graph, budget=None):
    return bind_by_search(
        parse_program(text.replace(";", "\n")), SceneState(graph), CATALOGUE, budget
    )


@given(
    st.lists(st.tuples(st.sampled_from(["WALK", "GRAB", "DROP"]), st.integers(0, 2)), min_size=1)
)
def test_a_search_succeeds_exactly_when_some_distinct_nodes_do(steps):
    steps = [("FIND", 0), ("FIND", 1), *steps[:5]]
    graph = with_cups()
    found = search(";".join(f"[{verb}] <cup> ({label})" for verb, label in steps), graph)
    failures = [
        SceneState(graph).run([Act(verb, (cups[label],)) for verb, label in steps])
        for cups in permutations(CUPS)
    ]
    assert found.kind == ("solvable" if None in failures else "impossible")
    assert SceneState(graph).run(found.acts) == found.failure


def test_a_search_prefers_a_binding_that_meets_the_goal():
    graph, program = with_cups(), parse_program("[Walk] <cup> (1)")
    for wish, cup in ("character CLOSE cup.22", 22), ("table DIRTY", 21):
        goal = read_goal([wish], graph, CATALOGUE)
        found = bind_by_search(program, SceneState(graph), CATALOGUE, goal=goal)
        assert (found.kind, found.acts) == ("solvable", [Act("WALK", (cup,))])


def test_a_search_out_of_budget_is_not_a_no():
    finds = "".join(f"[Find] <cup> ({label});" for label in range(8))
    program = f"{finds}[Grab] <cup> (0);[Grab] <cup> (1)"
    assert search(program, with_cups(12), 500).kind == "unknown"
    assert search(f"{finds}[Read] <cup> (0)", with_cups(12), 500).kind == "impossible"
    assert search(finds, with_cups(3)).failure == (4, "too_few_objects")


@pytest.mark.parametrize(
    ("step", "kind", "fix"),
    [
        ("[Walk] <table> (99)", "unknown_node", "Did you mean <table> (5)"),
        ("[Walk] <table> (1.6)", "class_mismatch", "node 6 is a fridge"),
        ("[Walk] <tabel> (5)", "class_mismatch", "Did you mean 'table'"),
    ],
)
def test_a_wrong_id_gets_its_line_and_a_suggestion(step, kind, fix):
    with pytest.raises(ProgramError) as caught:
        bind_ids(parse_program(f"[Sleep]\n{step}"), flat(), CATALOGUE)
    assert (caught.value.kind, caught.value.line) == (kind, 2) and fix in str(caught.value)


def test_recorded_bindings_agree(reference):
    catalogue = load_catalogue(reference.folder / "resources")
    rows = reference.rows("vectors/unbound")
    assert len(rows) == 250
    for row in rows:
        program = parse_program("\n".join(row["program"]))
        found = bind_by_search(program, SceneState(reference.graph(row["start"])), catalogue)
        assert found.kind == ("solvable" if row["solutions"] else "impossible"), row["id"]
        if row["solutions"]:
            assert [*dict.fromkeys(n for act in found.acts for n in act.ids)] in row["solutions"]


def test_sentences_and_records_give_the_same_goal():
    sentences = ["Fridge.6 plugged in", [8, "in", "<fridge> (6)"], "look_at | watch"]
    records = {
        "goal": [
            {"id": 6, "class_name": "fridge", "state": "plugged_in"},
            {"from_id": 8, "relation_type": "INSIDE", "to_id": 6},
        ],
        "actions": ["LOOKAT|WATCH"],
    }
    assert read_goal(sentences, flat(), CATALOGUE) == read_goal(records, flat(), CATALOGUE)


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        (["fridge CLOSD"], "Did you mean 'CLOSED'"),
        (["frige OPEN"], "Did you mean 'fridge'"),
        (["table.6 CLEAN"], "is a fridge, not a table. The ids of that class are 5"),
        (["DRINK|SWALLOW"], "no verb 'SWALLOW'"),
        (["SLEEP bed"], "takes none"),
        ({"action": []}, "Did you mean 'actions'"),
        ([{"id": 6}], "needs id and state"),
    ],
)
def test_a_faulty_goal_names_its_fault(goal, message):
    with pytest.raises(InputError, match=message):
        read_goal(goal, flat(), CATALOGUE)


@given(st.sampled_from(DIALECTS), st.integers(0, 2**32))
def test_what_a_random_walk_achieved_is_planned_and_never_refuted(dialect, seed):
    *_, scene = wander(dialect, seed, 40)
    change, start = scene.change(), scene.start
    facts = [[node, state] for node, states in change.states.items() for state in sorted(states)]
    facts += [list(edge) for edge in change.added]
    facts += [[act.verb, *act.ids[:1]] for act in scene.history[-3:]]
    scene.undo()
    assert refute(scene, read_goal(facts, start, CATALOGUE)) is None
    # The loose dialects have accidents, such as being CLOSE to oneself, that no one would ask for.
    chosen = [facts[n] for n in np.random.default_rng(seed).permutation(len(facts))]
    goal = read_goal([f for f in chosen if f[1:2] != ["CLOSE"]][:2], start, CATALOGUE)
    plan = find_plan(scene, goal, 10_000)
    assert plan is not None, goal
    assert scene.run(plan) is None and goal.is_met(scene)


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (["table ON"], "SwitchOn does not work with the table"),
        (["table DIRTY"], "no verb makes"),
        (["bed INSIDE kitchen"], "cannot be picked up"),
        (["apple INSIDE television"], "PutIn does not work"),
        (["READ apple"], "Read does not work"),
        (["oven OPEN", "oven CLOSED"], "exclude each other"),
        (["character HOLDS_RH hat", "character HOLDS_LH hat"], "exclude each other"),
        ([f"character HOLDS {name}" for name in ("hat", "novel", "knife")], "two hands"),
    ],
)
def test_bounds_give_their_reason(goal, reason):
    scene = SceneState(flat(), "strict")
    assert reason in refute(scene, read_goal(goal, flat(), CATALOGUE))[0]


def test_a_plan_has_no_step_to_spare():
    scene = SceneState(flat(door="CLOSED"), "strict")
    wishes = ["milk INSIDE oven", "oven ON", "fridge CLOSED", "CUT apple", "character LYING"]
    goal = read_goal(wishes, scene.start, CATALOGUE)
    plan = find_plan(scene, goal)
    for place in range(len(plan) + 1):
        scene.undo()
        is_sound = scene.run(plan[:place] + plan[place + 1 :]) is None
        assert (is_sound and goal.is_met(scene)) == (place == len(plan))
    assert find_plan(scene, goal, budget=5) is None


def test_a_wider_search_finds_what_needs_a_step_that_meets_nothing():
    scene = SceneState(flat())
    goal = read_goal(["milk INSIDE plate", "milk ON bed"], scene.start, CATALOGUE)
    assert scene.run(find_plan(scene, goal, 20_000)) is None and goal.is_met(scene)


def test_all_recorded_goals_are_reached(reference):
    reached = 0
    for row, graph in reference.released():
        if any((row.get("goal") or {}).values()):
            scene, goal = SceneState(graph), read_goal(row["goal"], graph, CATALOGUE)
            assert scene.run(find_plan(scene, goal)) is None
            reached += goal.is_met(scene)
    assert reached == 269


def test_repair_inserts_steps_and_keeps_the_programs_own():
    scene = SceneState(flat(door="CLOSED"))
    program = acts("grab knife, grab apple, drink milk, read novel, grab table, sleep")
    steps = repair(scene, program)
    assert [act for act, is_added in steps if not is_added] == program
    assert {act.verb for act, is_added in steps if is_added} >= {"WALK", "OPEN", "DROP", "GRAB"}
    assert scene.run([act for act, _ in steps]) == (len(steps) - 1, "unbound")
