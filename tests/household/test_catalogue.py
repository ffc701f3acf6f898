import json
import re
import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.worlds.household._catalogue import (
    DATA,
    Placement,
    load_catalogue,
    read_data,
)
from tiltyard.worlds.household._terms import PROPERTIES, class_spelling

FILES = {
    "properties_data": {"mug": ["GRABBABLE"], "freezer": ["CAN_OPEN", "HAS_SWITCH", "HAS_PLUG"]},
    "object_states": {"freezer": ["cold", "open", "unplugged"]},
    "object_script_placing": {
        "mug": [
            {"destination": "fridge", "relation": "IN", "room": "null"},
            {"destination": "sink", "relation": "NEARBY", "room": "kitchen"},
        ]
    },
    "class_name_equivalence": {"coffee_cup": ["mug"], "cup": ["mug"], "freezer": ["fridge"]},
}


def resources(folder, encoding="utf-8", **changed):
    folder.mkdir(exist_ok=True)
    for name, data in (FILES | changed).items():
        (folder / f"{name}.json").write_text(json.dumps(data), encoding)
    return folder


def test_our_file_defines_each_name_once_and_uses_only_defined_ones():
    data, catalogue = read_data(DATA / "catalogue.yaml"), load_catalogue()
    groups = [group for listed in data["groups"].values() for group in listed]
    classes = [name for group in groups for name in group["classes"].split()]
    others = " ".join(data["other_names"].values()).split()
    assert Counter([*classes, *others]) == Counter(list(catalogue.properties))
    assert {key for group in groups for key in group} == {"classes", "has", "washable", "on", "in"}
    assert {*data["stand_ins"], *" ".join(data["stand_ins"].values()).split()} <= set(classes)
    assert set().union(*catalogue.properties.values()) == set(PROPERTIES)


def test_usual_places_can_hold_things():
    catalogue = load_catalogue()
    for name, places in catalogue.places.items():
        for destination, relation, room in places:
            needed = {"ON": "SURFACES", "INSIDE": "CONTAINERS"}[relation]
            assert needed in catalogue.properties[destination], (name, destination)
            assert catalogue.canonical(destination) == destination
            assert room in (None, "bathroom", "bedroom", "dining_room", "home_office")


def test_other_names_work_both_ways_and_stand_ins_one_way():
    catalogue = load_catalogue()
    names = map(catalogue.canonical, ["fridge", "sofa", "kitchen", "unheard_of"])
    assert list(names) == ["freezer", "couch", "dining_room", "unheard_of"]
    assert catalogue.is_same("fridge", "freezer") and catalogue.is_same("freezer", "refrigerator")
    assert catalogue.is_same("knife", "chef_knife") and not catalogue.is_same("chef_knife", "knife")
    assert not catalogue.is_same("cup", "plate")
    assert "dining_room" in catalogue.equivalents["kitchen"]


def test_a_new_node_is_shut_off_plugged_in_and_clean():
    catalogue = load_catalogue()
    assert catalogue.new_node(7, "microwave").states == {"CLOSED", "OFF", "PLUGGED_IN", "CLEAN"}
    assert catalogue.new_node(7, "kitchen").is_room
    with pytest.raises(InputError, match="Did you mean 'microwave'"):
        catalogue.new_node(7, "microwav")


def test_every_class_of_the_programs_and_scenes_is_covered(reference):
    rows = reference.rows("programs") + reference.rows("released")
    names = {class_spelling(name) for row in rows for name in re.findall("<(.*?)>", row["text"])}
    names |= {node["class_name"] for row in rows for node in row.get("init", {}).get("nodes", ())}
    for path in (reference.folder / "scenes").iterdir():
        graph = reference.graph(path.name.removesuffix(".json.gz"))
        names |= {node.class_name for node in graph.nodes.values()}
    assert len(names) > 350 and names - load_catalogue().properties.keys() == set()


def test_the_tables_of_names_are_worked_out_as_virtualhome_does(reference, tmp_path):
    originals = reference.folder / "resources"
    for name in FILES:
        shutil.copy(originals / f"{name}.json", tmp_path)
    derived, given = load_catalogue(tmp_path), load_catalogue(originals)
    assert derived.canonical_names == json.loads((originals / "canonical_names.json").read_text())
    assert derived.places == given.places and (originals / "placing_names.json").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_resource_files_are_read_into_the_words_of_graphs(tmp_path, encoding):
    catalogue = load_catalogue(resources(tmp_path, encoding))
    assert catalogue.places == {
        "cup": (Placement("freezer", "INSIDE", None), Placement("sink", "CLOSE", "dining_room"))
    }
    assert catalogue.states == {"freezer": ("OPEN", "CLOSED", "PLUGGED_IN", "PLUGGED_OUT")}
    assert catalogue.new_node(1, "freezer").states == {"CLEAN", "CLOSED", "PLUGGED_IN"}
    # VirtualHome looks names up without their underscores, so it leaves this one as it is.
    assert [catalogue.canonical(name) for name in ("mug", "coffee_cup")] == ["cup", "coffee_cup"]
    assert catalogue.is_same("coffee_cup", "cup") and catalogue.is_same("kitchen", "dining_room")


def test_a_table_of_names_in_the_folder_is_used(tmp_path):
    catalogue = load_catalogue(resources(tmp_path, canonical_names={"Ice Box": "freezer"}))
    assert [catalogue.canonical(name) for name in ("ice_box", "mug")] == ["freezer", "mug"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("properties_data", [], "not a table of classes"),
        ("properties_data", {"mug": ["GRABABLE"]}, "'mug'.*Did you mean 'GRABBABLE'"),
        ("object_states", {"mug": "clean"}, "'mug'.*not a list of names"),
        ("object_script_placing", {"mug": [{"relation": "ON"}]}, "lacks its destination"),
        ("object_script_placing", {"a": [{"destination": "b", "relation": "NEAR"}]}, "'NEARBY'"),
        ("placing_names", {"mug": ["cup"]}, "not a name"),
    ],
)
def test_a_faulty_entry_is_named_with_its_file(tmp_path, name, data, message):
    with pytest.raises(InputError, match=f"{name}.json: .*{message}"):
        load_catalogue(resources(tmp_path, **{name: data}))


def test_a_wrong_folder_is_told_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        load_catalogue(tmp_path / "absent")
    (resources(tmp_path) / "object_states.json").unlink()
    with pytest.raises(InputError, match=r"lacks object_states\.json"):
        load_catalogue(tmp_path)


NAMES = st.text("ab_", min_size=1, max_size=3)


@given(st.dictionaries(NAMES, st.lists(NAMES, max_size=3), max_size=6))
def test_any_equivalences_rename_only_to_listed_classes(tmp_path_factory, equivalents):
    folder = resources(tmp_path_factory.getbasetemp() / "any", class_name_equivalence=equivalents)
    assert set(load_catalogue.__wrapped__(folder).canonical_names.values()) <= set(equivalents)
