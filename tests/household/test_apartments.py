import hashlib
import json
from itertools import combinations

import pytest

from tiltyard.core._errors import InputError
from tiltyard.worlds.household._catalogue import DATA, load_catalogue, read_data
from tiltyard.worlds.household._generator import generate_apartment
from tiltyard.worlds.household._graph import graph_from_json
from tiltyard.worlds.household._layout import Box, X, Z
from tiltyard.worlds.household._shipped import APARTMENTS, load_scene

# Stored runs name these scenes. To change one, ship it under a new name.
HASHES = [
    "8e98fed86a60",
    "f7e61d1cc78f",
    "0e83cacbe595",
    "25619e0afe2e",
    "94a9e03a1e73",
    "964d1e868993",
    "ac06453e2ecc",
]
ROUNDING_M = 0.01


@pytest.fixture(scope="module", params=[*APARTMENTS, *range(100, 106)])
def home(request):
    name = request.param
    return load_scene(name) if name in APARTMENTS else generate_apartment(name)


def pairs(graph, relation):
    return [(graph.nodes[a], graph.nodes[b]) for a, kind, b in graph.edges if kind == relation]


def rooms_of(graph):
    return {thing.id: room for thing, room in pairs(graph, "INSIDE") if room.is_room}


def box(node, margin=0.0):
    size = [side + margin for side in node.bounding_box["size"]]
    return Box.around(node.bounding_box["center"], size)


def test_the_shipped_apartments_never_change():
    texts = (json.dumps(load_scene(name).to_json(), sort_keys=True) for name in APARTMENTS)
    assert [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts] == HASHES


def test_a_seed_gives_one_apartment_that_reads_back():
    graph = generate_apartment(0)
    assert graph == generate_apartment(0) != generate_apartment(1)
    assert graph_from_json(graph.to_json()).to_json() == graph.to_json()


def test_doors_in_shared_walls_join_all_rooms(home):
    rooms = [node for node in home.nodes.values() if node.is_room]
    sides = {}
    for door, room in pairs(home, "BETWEEN"):
        assert box(door).overlaps(box(room))
        sides.setdefault(door.id, set()).add(room.id)
    assert [len(joined) for joined in sides.values()] == [2] * (len(rooms) - 1)
    reached = {rooms[0].id}
    for _ in rooms:
        reached = reached.union(*(joined for joined in sides.values() if joined & reached))
    assert reached == {room.id for room in rooms}


def test_things_lie_within_their_room_and_clear_of_each_other(home):
    room = rooms_of(home)
    hosted = {
        thing.id
        for thing, host in pairs(home, "ON") + pairs(home, "INSIDE")
        if not host.is_room and host.class_name != "floor"
    }
    things = [node for node in home.nodes.values() if not node.is_room]
    for thing in things:
        assert thing.category == "Doors" or box(room[thing.id], ROUNDING_M).covers(box(thing))
    standing = {thing.id: box(thing, -ROUNDING_M) for thing in things if thing.id not in hosted}
    assert [(a, b) for a, b in combinations(standing, 2) if standing[a].overlaps(standing[b])] == []
    for thing, host in pairs(home, "ON"):
        assert min(box(host).shared(box(thing), axis) for axis in (X, Z)) > 0


def test_nothing_is_close_or_faced_through_a_wall(home):
    room = rooms_of(home)
    close, facing = pairs(home, "CLOSE"), pairs(home, "FACING")
    assert all(room[a.id] == room[b.id] for a, b in close + facing)
    assert all((b.id, "CLOSE", a.id) in home.edges for a, b in close)
    assert ("chair", "keyboard") in {(a.class_name, b.class_name) for a, b in close}
    seen = {(a.class_name, b.class_name) for a, b in facing}
    assert {("couch", "television"), ("chair", "computer")} <= seen


def test_it_is_stocked_and_every_state_is_decided(home):
    assert 120 <= len(home.nodes) <= 200 and len(home.characters()) == 1
    staples = read_data(DATA / "furniture.yaml")["staples"].split()
    assert set(staples) <= {node.class_name for node in home.nodes.values()}
    for node in home.nodes.values():
        assert len(node.states & {"ON", "OFF"}) == ("HAS_SWITCH" in node.properties)
        assert len(node.states & {"OPEN", "CLOSED"}) == ("CAN_OPEN" in node.properties)


def test_small_things_are_in_their_usual_places():
    home, places = generate_apartment(100), load_catalogue().places
    inside = [(thing, host) for thing, host in pairs(home, "INSIDE") if not host.is_room]
    assert len(inside) > 10
    for thing, host in inside:
        assert (host.class_name, "INSIDE", None) in places[thing.class_name]


def test_a_scene_is_a_shipped_name_or_a_file(tmp_path):
    changed = load_scene(" Apartment1")
    changed.edges.pop()
    assert changed != load_scene("apartment1")
    (tmp_path / "mine").write_text(json.dumps(changed.to_json()))
    assert load_scene("mine", tmp_path).edges == changed.edges
    with pytest.raises(InputError, match="Did you mean 'apartment2'"):
        load_scene("appartment2")
    with pytest.raises(InputError, match=r"absent\.json: there is no such file"):
        load_scene("absent.json", tmp_path)
