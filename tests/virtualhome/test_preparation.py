import json

import pytest
from msgspec.structs import replace

from tiltyard.virtualhome._preconditions import (
    CHARACTER,
    Entity,
    Fact,
    InferenceError,
    facts_from_json,
    infer_facts,
)
from tiltyard.virtualhome._preparation import SceneEditor, prepare
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._graph import Graph, Node
from tiltyard.worlds.household._program import ProgramError, parse_program
from tiltyard.worlds.household._scene import SceneState

KITCHEN, BEDROOM, AGENT = 1, 2, 3


def scene():
    nodes = [
        Node(KITCHEN, "dining_room", "Rooms"),
        Node(BEDROOM, "bedroom", "Rooms"),
        Node(AGENT, "character", states=frozenset({"SITTING"})),
        Node(4, "freezer", "Appliances", frozenset({"CAN_OPEN"}), frozenset({"OPEN"})),
        Node(5, "bed", "Furniture", frozenset({"SITTABLE", "SURFACES"})),
        Node(6, "pillow"),
        Node(7, "floor"),
        Node(8, "door", "Doors", frozenset({"CAN_OPEN"}), frozenset({"CLOSED"})),
        Node(9, "tablelamp", states=frozenset({"OFF"})),
        Node(10, "table", "Furniture", frozenset({"SURFACES"})),
        Node(1000, "gong", "Decor", frozenset({"MOVABLE"})),
    ]
    edges = {(n.id, "INSIDE", KITCHEN if n.id in (4, 10) else BEDROOM) for n in nodes[2:]}
    edges |= {(6, "ON", 5), (6, "CLOSE", 5), (5, "CLOSE", 6), (AGENT, "ON", 5), (5, "CLOSE", AGENT)}
    return Graph({node.id: node for node in nodes}, edges)


def prepared(text, facts=None, seed=0, clutter=False, dialect="v1"):
    program, catalogue = parse_program(text.replace("; ", "\n"), "p.txt"), load_catalogue()
    facts = infer_facts(program, catalogue) if facts is None else facts
    return prepare(
        SceneEditor(scene(), catalogue), program, facts, seed, clutter=clutter, dialect=dialect
    )


def test_things_are_bound_or_created_and_facts_are_made_true():
    result = prepared(
        "[Walk] <kitchen> (1); [Walk] <fridge> (1); [Open] <fridge> (1); [Grab] <milk> (1); "
        "[Walk] <fridge> (2); [Walk] <gong> (1)"
    )
    refs = [str(step.refs[0]) for step in result.steps]
    assert refs[:2] == ["<dining_room> (1.1)", "<freezer> (1.4)"]
    assert refs[3:] == ["<milk> (1.1001)", "<freezer> (2.1002)", "<gong> (1.1003)"]
    nodes, edges = result.graph.nodes, result.graph.edges
    assert {(1001, "INSIDE", 4), (1001, "INSIDE", KITCHEN), (4, "CLOSE", 1001)} <= edges
    assert [edge for edge in edges if AGENT in edge] == [(AGENT, "INSIDE", BEDROOM)]
    states = [nodes[node].states - {"CLEAN"} for node in (AGENT, 4, 8, 9)]
    assert states == [set(), {"CLOSED"}, {"OPEN"}, {"ON"}]
    assert (nodes[1002].category, nodes[1003].properties) == ("Appliances", {"MOVABLE"})


def test_without_a_named_room_the_character_starts_among_its_things():
    for seed in range(5):
        assert (AGENT, "INSIDE", KITCHEN) in prepared("[Find] <fridge> (1)", seed=seed).graph.edges


def test_a_seat_is_freed_or_filled():
    edges = prepared("[Walk] <bed> (1)").graph.edges
    assert {edge for edge in edges if 6 in edge} == {
        *((6, "ON", 7), (6, "CLOSE", 7), (7, "CLOSE", 6), (6, "INSIDE", BEDROOM))
    }
    facts = [Fact("occupied", Entity("bed", 1)), Fact("lying", CHARACTER)]
    graph = prepared("[Walk] <bed> (1)", facts).graph
    assert sum(edge[1:] == ("ON", 5) for edge in graph.edges) == 4
    assert graph.nodes[AGENT].states == {"LYING"}


@pytest.mark.parametrize(("dialect", "least"), [("v1", 280), ("v2", 480)])
def test_clutter_is_seeded_and_placed(dialect, least):
    one, same, other = (
        prepared("[Find] <fridge> (1)", seed=seed, clutter=True, dialect=dialect).graph
        for seed in (0, 0, 1)
    )
    assert one == same != other and least <= len(one.nodes) <= least + 20
    for node in one.nodes.keys() - scene().nodes.keys():
        leaving = [edge for edge in one.edges if edge[0] == node]
        assert node >= 2000 and sum(edge[2] in (KITCHEN, BEDROOM) for edge in leaving) == 1
        assert any(edge[1] == "CLOSE" and edge[::-1] in one.edges for edge in leaving)
    assert sum(edge[1:] == ("ON", 5) for edge in one.edges) <= 4
    assert any("DIRTY" in node.states for node in one.nodes.values())
    assert one.nodes[4].states == {"CLEAN", "CLOSED"} and "OPEN" in one.nodes[8].states


@pytest.mark.parametrize(
    ("step", "kind", "message"),
    [
        ("[Walk] <toothbrsh> (1)", "unknown_class", "p.txt:2: .* Did you mean 'toothbrush'"),
        ("[Walk] <bathroom> (1)", "no_room", "p.txt:2: the scene has no bathroom"),
    ],
)
def test_what_cannot_be_bound_is_named(step, kind, message):
    with pytest.raises(ProgramError, match=message) as caught:
        prepared(f"[Walk] <bed> (1); {step}")
    assert (caught.value.kind, caught.value.step) == (kind, 2)


def test_virtualhomes_prepared_scenes(reference):
    """Up to what is random there: the start room, the floor, and the order of ids."""
    catalogue = load_catalogue(reference.folder / "resources")
    programs = {row["id"]: row for row in reference.rows("programs")}
    starts = [row for row in reference.rows("vectors/starts") if "binding" in row]
    # In the last two, most of the program's things are in a second bedroom.
    starts = starts[::10] + [row for row in starts if row["id"] in ("r366", "r429")]
    scenes = {f"base{n}": reference.graph(f"TrimmedTestScene{n}_graph") for n in range(1, 8)}
    editors = {name: SceneEditor(graph, catalogue) for name, graph in scenes.items()}
    differing = []
    for start in starts:
        row, wanted = programs[start["program_id"]], reference.graph(start["id"])
        program, facts = parse_program(row["text"]), facts_from_json(row["inferred"])
        bound = {(name, label): node for name, label, node in start["binding"]}
        own_edges = {edge for edge in wanted.edges if edge[0] == bound[CHARACTER]}
        for seed in range(20):
            editor = editors[start["parent"]]
            ours = prepare(editor, program, facts, seed, clutter=False, dialect="v1")
            if own_edges <= ours.graph.edges:
                break
        else:  # given two bedrooms, VirtualHome may start in the very one that is named
            assert (bound[CHARACTER], "INSIDE", bound["bedroom", 1]) in own_edges, start["id"]
            assert start["parent"] == "base3"
            continue
        ids = {r.node_id: bound[r.name, r.number] for step in ours.steps for r in step.refs}
        nodes = [replace(node, id=ids.get(node.id, node.id)) for node in ours.graph.nodes.values()]
        edges = {(ids.get(a, a), word, ids.get(b, b)) for a, word, b in ours.graph.edges}
        floors = set(editor.of_class["floor"])
        in_scene = scenes[start["parent"]].nodes.keys()
        assert ids.keys() & in_scene == set(ids.values()) & in_scene, start["id"]
        if any(ids[node] != node for node in ids.keys() & in_scene):
            differing.append(start["id"])  # two labels of one class took their nodes the other way
            continue
        assert {node.id: node for node in nodes} == wanted.nodes, start["id"]
        assert all(floors.intersection(edge) for edge in edges ^ wanted.edges), start["id"]
    assert len(starts) > 150 and len(differing) < len(starts) / 40


def test_cases_from_users(reference):
    catalogue = load_catalogue(reference.folder / "resources")
    scene = SceneEditor(reference.graph("TrimmedTestScene1_graph"), catalogue)
    lines = (reference.folder / "vectors/user_cases.jsonl").read_text("utf-8").splitlines()
    for case in map(json.loads, lines):
        program = parse_program("\n".join(case["program"]))
        try:
            facts = infer_facts(program, catalogue)
            assert set(facts) == set(facts_from_json(case["inferred"])), case["id"]
        except InferenceError:
            facts = []
            assert case["inferred"] is None, case["id"]
        for seed in range(3):
            try:
                ready = prepare(scene, program, facts, seed)
                failure = SceneState(ready.graph).run(ready.acts)
                outcome = f"{failure.reason} at {failure.step}" if failure else "ok"
            except ProgramError as error:
                outcome = f"{error.kind} at {error.step}"
            wanted = ["unknown_class at 1"] if case["v1"] == ["raises KeyError"] else case["v1"]
            assert outcome in wanted, case["id"]
