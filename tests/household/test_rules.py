import json
from itertools import product

import pytest
from flat import ID, acts, flat, flat_json, wander
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.core._json import read_json
from tiltyard.worlds.household._explain import describe_change, explain
from tiltyard.worlds.household._graph import Node, graph_from_json, parse_graph, read_graph
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import DIALECTS
from tiltyard.worlds.household._verbs import VERBS

TAKE = "walk table, find plate, grab plate"


def after(text, dialect="v1", **states):
    scene = SceneState(flat(**states), dialect)
    assert scene.run(acts(text)) is None
    return scene


@pytest.mark.parametrize(
    ("program", "reason", "advice"),
    [
        ("open fridge", "unbound", "walk to it or find it"),
        ("walk television, walk table, switchon television", "not_near", "walk to it"),
        ("walk milk, grab milk", "enclosed", "inside the fridge, which is closed"),
        (f"{TAKE}, walk fridge, putin plate fridge", "container_closed", "the fridge is closed"),
        (f"{TAKE}, find knife, grab knife, find apple, grab apple", "hands_full", "and the knife"),
        ("walk oven, switchon oven", "unplugged", "plug it in"),
        ("walk oven, plugin oven, switchon oven, open oven", "still_on", "switch it off"),
        ("walk fridge, close fridge", "wrong_state", "already closed"),
        ("walk table, grab table", "affordance", "has GRABBABLE"),
        ("walk table, eat table", "affordance", "EATABLE"),
        ("walk apple, cut apple", "no_knife", "knife"),
        ("walk table, wipe table", "hands_empty", "grab something"),
        ("walk novel, read novel", "not_held", "grab it"),
        ("walk hat, putoff hat", "not_worn", "put it on"),
        ("walk hat, putobjback hat", "no_origin", "grab it"),
        ("walk television, lookat television", "not_facing", "turn to it"),
        ("walk television, walk table, watch television", "other_room", "another room"),
        ("walk chair, sit chair, walk bed", "seated", "sitting: stand up"),
        ("sleep", "not_seated", "sit or lie"),
        ("walk chair, sit chair, standup, sit chair", "occupied", "by the character"),
        ("walk door, close door, walk table", "door_closed", "the door (4)"),
    ],
)
def test_a_failing_step_changes_nothing_and_says_what_to_do(program, reason, advice):
    scene, steps = SceneState(flat()), acts(program)
    assert scene.run(steps) == (len(steps), reason)
    before = scene.graph()
    assert advice in explain(scene, steps[-1], reason)
    assert scene.step(steps[-1]) == reason and scene.graph() == before


def test_every_verb_can_succeed():
    program = (
        "run chair, sit chair, sleep, wakeup, standup, walk fridge, open fridge, find milk, "
        "grab milk, drink milk, walk plate, pour milk plate, walk fridge, putobjback milk, "
        "close fridge, plugout fridge, plugin fridge, walk knife, grab knife, walk apple, "
        "cut apple, eat apple, touch apple, walk plate, push plate, pull plate, move plate, "
        "wash plate, rinse plate, scrub plate, wipe plate, putin knife plate, walk hat, "
        "squeeze hat, grab hat, puton hat, putoff hat, grab hat, drop hat, walk novel, grab novel, "
        "read novel, release novel, grab novel, walk bed, putback novel bed, lie bed, standup, "
        "walk television, switchon television, type television, turnto television, "
        "watch television, lookat television, pointat television, switchoff television, "
        "find child, greet child"
    )
    scene = after(program)
    assert {act.verb for act in scene.history} == set(VERBS) and len(VERBS) == 42
    assert "plate (9) is now CLEAN" in describe_change(scene.start, scene.change())


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (f"{TAKE}, grab plate", "already_grabbed"),
        ("walk chair, sit chair, find table, find fridge", "not_near"),
        ("walk television, walk bed, walk oven, touch bed", "not_near"),
        (f"{TAKE}, walk fridge, putback plate fridge", "container_closed"),
        (f"{TAKE}, walk television, putback plate television", "affordance"),
        (f"{TAKE}, putback plate plate", "affordance"),
        ("walk milk, wash milk", "enclosed"),
    ],
)
def test_strict_refuses_what_v1_lets_through(program, reason):
    after(program)
    assert SceneState(flat(), "strict").run(acts(program)) == (len(acts(program)), reason)


def test_under_strict_things_travel_and_seats_are_left():
    program = f"walk hat, grab hat, puton hat, walk chair, sit chair, standup, {TAKE}, walk bed"
    loose, strict = after(program), after(program, "strict")
    assert [loose.room(ID[name]) for name in ("plate", "apple")] == [ID["kitchen"]] * 2
    assert [strict.room(ID[name]) for name in ("plate", "apple", "hat")] == [ID["bedroom"]] * 3
    assert (loose.support(ID["apple"]), strict.support(ID["apple"])) == (None, ID["plate"])
    assert (loose.support(loose.agent), strict.support(strict.agent)) == (ID["chair"], None)


def test_under_strict_neither_finding_nor_a_closed_door_leads_through_a_wall():
    creep = "walk table, find fridge, find oven, find bed"
    assert after(creep, door="CLOSED").is_near(ID["bed"])
    assert SceneState(flat(door="CLOSED"), "strict").run(acts(creep)) == (4, "door_closed")
    for dialect, room in ("v1", "bedroom"), ("strict", "kitchen"):
        assert after("walk door", dialect, door="CLOSED").room(ID["character"]) == ID[room]


def test_under_strict_ordinary_habits_still_work():
    after("walk knife, walk plate, grab knife", "strict")  # both are on the table
    after("walk hat, grab hat, walk oven, putback hat oven", "strict")  # on its top
    assert (
        after("walk door, close door, walk table", "strict").room(ID["character"]) == ID["kitchen"]
    )


def test_v2_needs_no_finding_and_knows_no_doors():
    scene = after("walk bed, walk fridge, open fridge, grab milk", "v2", door="CLOSED")
    assert scene.step(acts("grab milk")[0]) == "already_grabbed"


@given(st.sampled_from(DIALECTS), st.integers(0, 2**32))
def test_undo_is_whole(dialect, seed):
    *_, scene = wander(dialect, seed)
    scene.undo()
    assert scene.state_hash == 0
    fresh = SceneState(scene.start).arrays
    for name in "cells", "targets", "sources":
        assert (getattr(scene.arrays, name) == getattr(fresh, name)).all()


@given(st.integers(0, 2**32))
def test_under_strict_everything_is_in_one_room_with_its_support(seed):
    for scene in wander("strict", seed, 60):
        for node in list(ID.values())[2:]:
            rooms = {ID["kitchen"], ID["bedroom"]}.intersection(scene.targets(node, "INSIDE"))
            assert len(rooms) == 1
            bearer = scene.agent if node in scene.held() else scene.support(node)
            assert bearer is None or {scene.room(bearer)} == rooms


def test_a_long_program_outgrows_the_journal():
    scene = after(", ".join(["walk table, walk bed"] * 2000))
    assert scene.change() == after("walk table, walk bed").change()
    scene.undo()
    assert scene.graph() == flat()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_graph_is_read_in_any_letter_case_and_encoding(tmp_path, encoding):
    text = json.dumps(flat_json(), indent=1).replace("\n", "\r\n")
    (tmp_path / "flat.json").write_text(text.swapcase(), encoding)
    read, clean = read_graph(tmp_path / "flat.json"), flat()
    assert read.edges == clean.edges
    for node, wanted in zip(read.nodes.values(), clean.nodes.values(), strict=True):
        assert (str(node), node.is_room, node.states) == (
            str(wanted),
            wanted.is_room,
            wanted.states,
        )


@pytest.mark.parametrize(
    ("part", "key", "value", "message"),
    [
        ("edges", "to_id", 99, "entry 3 of the edges: 4 BETWEEN 99 dangles"),
        ("edges", "relation_type", "INSDE", "Did you mean 'INSIDE'"),
        ("nodes", "states", ["CLOSD"], "node 3: there is no state 'CLOSD'. Did you mean 'CLOSED'"),
        ("nodes", "class_name", "dog", "no character"),
        ("nodes", "id", 1, "two different nodes"),
        ("nodes", "id", "three", "whole number"),
    ],
)
def test_a_faulty_graph_names_its_fault(part, key, value, message):
    data = flat_json()
    data[part][2][key] = value
    with pytest.raises(InputError, match=message):
        parse_graph(json.dumps(data), "flat.json")


ODD_VALUES = [
    *(None, True, -1, 3, 2.0, 99, 2**62 + 1, "3", " ", "Coffee Cup", " rooms", "inside", "ON"),
    *([], ["ON", "ON"], ["on"], {}, {"size": [1, 2.5, 3], "center": [0, 0, 0]}),
    *({"center": [0, 0], "size": [1, 1, 1]}, {"center": [0, 0, 10**400], "size": [1, 1, 1]}),
]


@pytest.mark.parametrize("part", ["nodes", "edges", "file"])
def test_a_graph_reads_from_text_as_from_data_whatever_is_odd(part):
    def result(read, given):
        try:
            return json.dumps(read(given).to_json())
        except InputError as error:
            return str(error)

    keys = {
        "nodes": (*Node.__match_args__, "ID", "state", "obj_transform"),
        "edges": ("from_id", "relation_type", "to_id", "To_id"),
        "file": ("nodes", "edges", "Edges", "init_graph", "final_graph"),
    }
    for key, value, is_pair in product(keys[part], ODD_VALUES, (False, True)):
        data = flat_json()
        (data if part == "file" else data[part][4])[key] = value
        data = {"init_graph": data, "final_graph": {}} if is_pair else data
        assert result(parse_graph, json.dumps(data)) == result(graph_from_json, data), (key, value)


def test_virtualhomes_scenes_read_from_text_as_from_data(reference):
    for path in (reference.folder / "scenes").glob("*Scene1_graph.json.gz"):
        assert read_graph(path).to_json() == graph_from_json(read_json(path)).to_json()


@given(st.integers(0, 2**32), st.sampled_from(DIALECTS))
def test_a_written_graph_reads_back(seed, dialect):
    *_, scene = wander(dialect, seed, 8)
    assert graph_from_json(json.loads(json.dumps(scene.graph().to_json()))) == scene.graph()
