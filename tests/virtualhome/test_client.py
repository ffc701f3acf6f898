"""`UnityCommunication`, called as VirtualHome's users call it."""

import json
import math
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import tiltyard
from tiltyard import InputError
from tiltyard.virtualhome import UnityCommunication

SUCCESS = True, {"0": {"message": "Success"}}


class Home:
    """A client with one character in the kitchen."""

    def __init__(self, **settings):
        self.comm = UnityCommunication(**settings)
        self.eyes = self.comm.camera_count()[1]
        assert self.comm.add_character("Chars/Male2", initial_room="kitchen") is True

    def graph(self):
        return self.comm.environment_graph()[1]

    def node(self, name, graph=None):
        return next(n for n in (graph or self.graph())["nodes"] if n["class_name"] == name)

    def at(self, name):
        return self.node(name)["obj_transform"]["position"]

    def related(self, name, relation):
        graph = self.graph()
        names = {node["id"]: node["class_name"] for node in graph["nodes"]}
        start = self.node(name, graph)["id"], relation
        return {
            names[e["to_id"]] for e in graph["edges"] if (e["from_id"], e["relation_type"]) == start
        }

    def lines(self, text, character=0):
        graph = self.graph()
        return [
            f"<char{character}> [{verb}] "
            + " ".join(f"<{n}> ({self.node(n, graph)['id']})" for n in names)
            for verb, *names in map(str.split, text.split(","))
        ]

    def do(self, text):
        assert self.comm.render_script(self.lines(text)) == SUCCESS

    def refusal(self, text):
        before = self.graph()
        ok, message = self.comm.render_script(self.lines(text))
        assert ok is False and self.graph() == before
        return message["0"]["message"]

    def seen(self):
        return set(self.comm.get_visible_objects(self.eyes)[1].values())


@pytest.fixture
def home():
    return Home()


def bare_graph(*extra):
    """Two rooms without positions, and without a character."""
    things = [
        ("kitchen", "Rooms", [], []),
        ("bedroom", "Rooms", [], []),
        ("door", "Doors", ["CAN_OPEN"], ["OPEN"]),
        ("fridge", "Appliances", ["CAN_OPEN", "CONTAINERS"], ["CLOSED"]),
        ("salmon", "Food", ["GRABBABLE"], []),
        ("bed", "Furniture", ["SITTABLE", "LIEABLE", "SURFACES"], []),
        *((name, "Props", ["GRABBABLE"], []) for name in extra),
    ]
    keys = "class_name", "category", "properties", "states"
    nodes = [{"id": n, **dict(zip(keys, thing, strict=True))} for n, thing in enumerate(things, 11)]
    edges = [(13, "BETWEEN", 11), (13, "BETWEEN", 12), (15, "INSIDE", 14), (16, "INSIDE", 12)]
    edges += [(node["id"], "INSIDE", 11) for node in nodes[2:] if node["id"] != 16]
    edges += [(14, "CLOSE", 15), (15, "CLOSE", 14)]
    keys = "from_id", "relation_type", "to_id"
    return {"nodes": nodes, "edges": [dict(zip(keys, edge, strict=True)) for edge in edges]}


def test_reset_discards_changes_and_characters(home):
    first = UnityCommunication().environment_graph()[1]
    names = {node["class_name"] for node in first["nodes"]}
    assert names >= {"kitchen", "livingroom", "fridge", "tv", "sofa"} and "character" not in names
    home.do("walk fridge, open fridge")
    assert home.comm.reset() is True and home.graph() == first
    assert home.comm.camera_count() == (True, home.eyes)
    assert [home.comm.fast_reset(n) for n in (49, 50, -1, "kitchen")] == [True, False, False, False]
    assert home.graph() != json.loads(json.dumps(first)) == first


def test_what_is_shut_in_does_not_show_and_what_is_moved_is_where_it_was_put(home):
    home.do("walk fridge")
    assert "fridge" in home.seen() and "milk" not in home.seen()
    assert "shut in the fridge" in home.refusal("walk milk")
    home.do("open fridge")
    assert "milk" in home.seen()
    home.do("grab milk, close fridge, walk bed")
    assert {"milk", "bed"} <= home.seen()
    assert math.dist(home.at("milk")[::2], home.at("character")[::2]) < 1
    assert "holding" in home.refusal("walk milk")
    home.do("walk desk, put milk desk")
    box, (x, y, z) = home.node("desk")["bounding_box"], home.at("milk")
    assert y == pytest.approx(box["center"][1] + box["size"][1] / 2, abs=0.002)
    assert abs(x - box["center"][0]) < box["size"][0] / 2 and "milk" in home.seen()
    assert abs(z - box["center"][2]) < box["size"][2] / 2
    home.do("grab milk, walk bathroom, drop milk")
    assert home.at("milk")[1] == pytest.approx(0, abs=0.002) and "milk" in home.seen()


def test_a_script_runs_whole_or_not_at_all(home):
    assert home.refusal("walk fridge, open fridge, open fridge").startswith("line 3: ")
    before = home.graph()
    assert home.comm.render_script(home.lines("walk tv"), skip_execution=True) == SUCCESS
    assert home.graph() == before


@pytest.mark.parametrize("find_solution", [False, True])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<char0> [fly] <fridge> (1)", "no rule"),
        ("<char0> [walk] <unicorn> (1)", "unicorn"),
        ("<char0> [walktowards]", "one object"),
        ("<char0> [putin] <milk> (1)", "two objects"),
        ("<char3> [standup]", "add_character"),
        ("walk to the fridge", "square brackets"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(home, line, cause, find_solution):
    ok, message = home.comm.render_script([line], find_solution=find_solution)
    assert ok is False and cause in str(message)


def test_labels_are_bound_and_ids_are_preferred(home):
    script = [" [Walk] <kitchentable> (1)", "[WALK] <fridge> (1)", "[Open] <fridge> (1)\n"]
    assert home.comm.render_script(script)[0] is False
    assert (
        home.comm.render_script(["Title", "Text", "", "", *script], find_solution=True) == SUCCESS
    )
    assert "OPEN" in home.node("fridge")["states"]
    last = [node["id"] for node in home.graph()["nodes"] if node["class_name"] == "chair"][-1]
    assert home.comm.render_script([f"<char0> [find] <chair> ({last})"], find_solution=True)[0]
    edge = {"from_id": home.node("character")["id"], "relation_type": "CLOSE", "to_id": last}
    assert edge in home.graph()["edges"]


def test_moving_by_metres_and_degrees(home):
    start, view = home.at("character"), home.comm.camera_image(home.eyes)[1][0]
    home.do("turnleft")
    assert (home.comm.camera_image(home.eyes)[1][0] != view).any()
    home.do("turnright, walkforward")
    assert math.dist(start, home.at("character")) == pytest.approx(1, abs=0.01)
    assert "in the way" in home.refusal(", ".join(["walkforward"] * 30))
    for _ in range(30):
        start = home.at("character")
        home.do("walktowards tv")
        assert math.dist(start, home.at("character")) < 1.01
    assert home.related("character", "INSIDE") == {"livingroom"}
    home.do("switchon tv, walk sofa, sit sofa")
    assert "tv" in home.seen() and home.refusal("walktowards fridge")


def test_characters_stand_where_they_are_told_and_share_one_scene(home):
    x, _, z = home.at("bathroom")
    assert home.comm.move_character(0, [x, 0, z]) and home.at("character")[::2] == [x, z]
    assert home.related("character", "INSIDE") == {"bathroom"}
    assert not home.comm.move_character(0, [500, 0, 0]) and not home.comm.move_character(
        1, [x, 0, z]
    )
    assert home.comm.add_character(position=home.at("bedroom"))
    assert home.comm.camera_count() == (True, home.eyes + 12)
    pairs = zip(
        home.lines("walk fridge, open fridge"), home.lines("walk fridge, grab milk", 1), strict=True
    )
    ok, message = home.comm.render_script([" | ".join(pair) for pair in pairs])
    assert ok and message.keys() == {"0", "1"}
    assert "holding" in home.refusal("grab milk")
    with pytest.raises(AssertionError, match="livingroom"):
        home.comm.add_character(initial_room="living room")


def test_expand_scene_adds_moves_and_removes_and_leaves_the_rest(home):
    home.do("walk sofa")
    graph = home.graph()
    assert home.comm.expand_scene(graph)[0] and home.graph() == graph
    sofa, gone = home.node("sofa")["id"], home.node("toothbrush")["id"]
    graph["nodes"] = [node for node in graph["nodes"] if node["id"] != gone]
    graph["edges"] = [e for e in graph["edges"] if gone not in (e["from_id"], e["to_id"])]
    others = {node["id"]: node["bounding_box"] for node in graph["nodes"]}
    graph["nodes"].append({"class_name": "cat", "id": 1000, "properties": [], "states": []})
    graph["edges"].append({"from_id": 1000, "relation_type": "ON", "to_id": sofa})
    assert home.comm.expand_scene(graph)[0] and "cat" in home.seen()
    assert {n["id"]: n["bounding_box"] for n in home.graph()["nodes"][:-1]} == others
    home.do("walk cat, grab cat")
    graph = home.graph()
    moved = home.node("garbagecan", graph)["obj_transform"]["position"] = home.at("kitchen")
    assert home.comm.expand_scene(graph)[0] and home.at("garbagecan") == pytest.approx(
        moved, abs=0.002
    )
    graph = home.graph()
    home.node("plate", graph)["obj_transform"]["position"] = moved = home.at("bathroom")
    assert home.comm.expand_scene(graph)[0] and home.at("plate") == pytest.approx(moved, abs=0.002)
    assert home.related("plate", "INSIDE") | home.related("plate", "ON") == {"bathroom"}
    graph["edges"].append({"from_id": 1, "relation_type": "ON", "to_id": 9999})
    ok, message = home.comm.expand_scene(graph)
    assert not ok and "9999" in message["message"] and "cat" in home.seen()


def test_add_character_takes_over_the_one_that_came_with_a_graph(home):
    graph, comm = home.graph(), home.comm
    assert comm.reset() and comm.expand_scene(graph)[0]
    home.do("walk tv")
    home.eyes = comm.camera_count()[1]
    assert comm.add_character(initial_room="bathroom") and comm.camera_count()[1] == home.eyes + 6
    assert len(home.graph()["nodes"]) == len(graph["nodes"]) and "bathroom" in home.seen()


def test_a_folder_of_graphs_without_positions(tmp_path, monkeypatch):
    for number in 1, 2, 10:
        (tmp_path / f"TrimmedTestScene{number}_graph.json").write_text(
            json.dumps(bare_graph(f"thing{number}"))
        )
    monkeypatch.setenv("TILTYARD_SCENES", str(tmp_path))
    home = Home()
    home.do("walk fridge")
    assert "salmon" not in home.seen()
    home.do("open fridge, grab salmon, walk bed")
    assert {"salmon", "bed"} <= home.seen()
    assert home.comm.reset(9) and home.node("thing10") and not home.comm.reset(2)
    assert (
        home.comm.render_script(["[Walk] <bed> (16)"]) == SUCCESS
    )  # older scripts add no character
    (tmp_path / "TrimmedTestScene2_graph.json").write_text("{")
    with pytest.raises(InputError, match="Scene2"):
        home.comm.reset(1)
    with pytest.raises(InputError, match="no folder"):
        UnityCommunication(scenes=tmp_path / "absent")


@pytest.mark.parametrize("state", ["OPEN", "CLOSED"])
def test_things_of_any_class_show_only_while_their_container_is_open(home, state):
    names = {"vase", "cat", "broom", "photoframe", "towel", "unheard_of"}
    graph = bare_graph(*sorted(names))
    graph["nodes"][3]["states"] = [state]
    graph["edges"] += [
        {"from_id": n, "relation_type": "INSIDE", "to_id": 14} for n in range(17, 23)
    ]
    assert home.comm.expand_scene(graph)[0] and home.comm.add_character()
    home.eyes = home.comm.camera_count()[1] - 6
    home.do("walk fridge")
    assert names & home.seen() == (names if state == "OPEN" else set())


def test_the_modes_agree_with_each_other_and_with_the_geometry(home):
    comm, fridge = home.comm, home.node("fridge")
    home.do("walk fridge")
    modes = "normal", "seg_inst", "seg_class", "depth"
    normal, nodes, classes, depth = (comm.camera_image([home.eyes], m)[1][0] for m in modes)
    assert {each.shape for each in (normal, nodes, classes, depth)} == {(480, 640, 3)}
    colour = np.round(np.multiply(comm.instance_colors()[1][str(fridge["id"])], 255))
    is_fridge = (nodes == colour).all(axis=2)
    assert is_fridge[240, 320] and (is_fridge == (classes == classes[240, 320]).all(axis=2)).all()
    data = comm.camera_data(home.eyes)[1][0]
    view, lens = (
        np.reshape(data[f"{k}_matrix"], (4, 4)).T for k in ("world_to_camera", "projection")
    )
    rows, columns = is_fridge.nonzero()
    rays = [
        ((columns + 0.5) / 320 - 1) / lens[0, 0],
        (1 - (rows + 0.5) / 240) / lens[1, 1],
        0 * rows - 1,
    ]
    points = (view[:3, :3].T @ (rays * depth[rows, columns, 0])).T + data["position"]
    box = fridge["bounding_box"]
    assert (abs(points - box["center"]) < np.divide(box["size"], 2) + 0.05).all()
    assert comm.camera_image([0, 99]) == (False, [])


def test_added_cameras(home):
    comm, (x, _, z) = home.comm, home.at("bed")
    assert comm.add_camera(position=[x, 2, z], rotation=[90, 0, 0])[0]
    last = comm.camera_count()[1] - 1
    assert comm.camera_image(last, "depth", 9, 9)[1][0][4, 4, 0] == pytest.approx(
        2 - 0.55, abs=0.01
    )
    assert comm.update_camera(last, [x, 2, z], [-90, 0, 0], 5)[0]
    assert "bed" not in comm.get_visible_objects(last)[1].values()
    assert comm.add_character_camera([0, 1.5, 1], [0, 180, 0], name="selfie")[0]
    assert "character" in comm.get_visible_objects(last + 1)[1].values()
    assert comm.update_character_camera([0, 1.5, 1], name="selfie")[0]
    assert "character" not in comm.get_visible_objects(last + 1)[1].values()
    assert comm.character_cameras()[1][::6] == ["FIRST_PERSON", "selfie"]


def test_recording_writes_a_frame_for_each_step_and_spares_other_files(home, tmp_path):
    settings = {"recording": True, "output_folder": tmp_path, "camera_mode": ["FIRST_PERSON"]}
    assert home.comm.render_script(home.lines("walk bed, walk tv"), **settings) == SUCCESS
    first, last = sorted(tmp_path.glob("script/0/*_normal.png"))
    assert (np.array(Image.open(last)) == home.comm.camera_image(home.eyes)[1][0][..., ::-1]).all()
    first.write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        home.comm.render_script(home.lines("walk bed"), **settings)
    assert first.read_text() == "mine" and "tv" in home.seen()


def test_what_needs_unity_says_so(home):
    comm = home.comm
    for call in (
        comm.activate_physics,
        lambda: comm.set_time(hours=3),
        lambda: comm.camera_image(0, "flow"),
        lambda: comm.add_camera(rotation=[0, 0, 10]),
        lambda: comm.render_script([], recording=True, save_pose_data=True),
    ):
        with pytest.raises(NotImplementedError, match="needs Unity"):
            call()
    with pytest.raises(InputError, match="seg_inst"):
        comm.camera_image(0, "seg_ins")
    with pytest.raises(InputError, match="image_width"):
        comm.camera_image(0, image_width=0)


def test_the_datasets_instructions(shared, reference):
    comm = UnityCommunication(scenes=shared / "household/scenes")
    for row, graph in islice(reference.released(), 0, 300, 100):
        assert comm.reset(0) and comm.expand_scene(graph.to_json())[0]
        assert comm.render_script(row["text"].splitlines(), find_solution=True) == SUCCESS
        nodes = comm.environment_graph()[1]["nodes"]
        assert [node["id"] for node in nodes] == list(graph.nodes)
        assert np.isfinite([node["obj_transform"]["position"] for node in nodes]).all()


def test_a_fetched_graph_keeps_its_rules(reference):
    own, theirs = UnityCommunication(), UnityCommunication(scenes=reference.folder / "scenes")
    for comm, dialect in (own, "strict"), (theirs, "v1"):
        assert comm.reset(5) and comm.add_character()  # whose floors have our category
        task = tiltyard.task({"scene": comm.environment_graph()[1], "goal": ["SLEEP"]})
        assert task.content.dialect == dialect


def test_a_picture_that_is_taken_from_its_wall_shows_in_the_hand():
    comm = UnityCommunication()
    _, eyes = comm.camera_count()
    script = [f"[{verb}] <wallpictureframe> (1)" for verb in ("walk", "grab")]
    assert comm.render_script(script, find_solution=True)[0]
    edges = comm.environment_graph()[1]["edges"]
    [held] = (edge["to_id"] for edge in edges if edge["relation_type"] == "HOLDS_RH")
    assert str(held) in comm.get_visible_objects(eyes)[1]
