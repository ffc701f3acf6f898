"""The scenes that `reset` numbers: the graphs in a user's folder, or else our apartments."""

import re
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import read_json
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._generator import generate_apartment
from tiltyard.worlds.household._graph import Graph, graph_from_json
from tiltyard.worlds.household._shipped import APARTMENTS, load_scene

ENVIRONMENTS = 50  # as many as Unity has

_SUFFIXES = (".json", ".json.gz")
_SCENE_NUMBER = re.compile(r"scene[ _-]?(\d{1,6})", re.IGNORECASE)
# Unity's names for classes that our apartments, like VirtualHome's dataset, call otherwise.
_UNITY_NAMES = """
    apple bananas barsoap bathroomcabinet bathroomcounter breadslice cabinet carrot cereal chicken
    clock closet clothespants clothesshirt coffeemaker coffeepot cookingpot curtains cutleryfork
    cutleryknife dishbowl dishwashingliquid facecream fridge garbagecan guitar
    hairproduct kitchen kitchencabinets kitchencounter lightswitch lime livingroom mousemat mug
    oventray peach powersocket remotecontrol rug salmon sofa stove toothpaste towelrack
    tv wallpictureframe washingmachine washingsponge waterglass wineglass
"""


class Scene(NamedTuple):
    graph: Graph
    transforms: dict[int, Any]  # by id, each `obj_transform` that the file has


def list_scenes(folder: Path) -> dict[int, Path]:
    """Number a folder's graphs from 0: `Scene3` is 2, and other names go in their natural order."""
    if not folder.is_dir():
        raise InputError(Problem("this is no folder. Name one that holds scene graphs.", folder))
    files = [f for f in folder.iterdir() if f.name.lower().endswith(_SUFFIXES) and f.name[0] != "."]
    if not files:
        raise InputError(Problem("there are no scene graphs here. Add .json files.", folder))
    files.sort(key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.lower()))
    numbered: dict[int, Path] = {}
    for file in files:
        if number := _SCENE_NUMBER.search(file.name):
            numbered.setdefault(int(number[1]), file)
    shift = 0 not in numbered
    return {number - shift: file for number, file in numbered.items()} or dict(enumerate(files))


def read_scene(data: Any, path: Path | None = None) -> Scene:
    graph = graph_from_json(data, path, needs_character=False)
    if not any(node.is_room for node in graph.nodes.values()):
        message = 'the scene has no room. Give each room the "category": "Rooms".'
        raise InputError(Problem(message, path))
    nodes = data.get("init_graph", data).get("nodes", ())
    transforms = {
        node["id"]: node["obj_transform"]
        for node in nodes
        if isinstance(node.get("id"), int) and isinstance(node.get("obj_transform"), dict)
    }
    for node in graph.nodes.values():  # the caller may go on editing its lists
        graph.nodes[node.id] = replace(node, bounding_box=deepcopy(node.bounding_box))
    return Scene(graph, deepcopy(transforms))


def read_scene_file(path: Path) -> Scene:
    return read_scene(read_json(path), path)


def own_scene(number: int) -> Scene:
    """Return a shipped or generated apartment as Unity would: with its names, and open doors."""
    is_shipped = number < len(APARTMENTS)
    graph = load_scene(APARTMENTS[number]) if is_shipped else generate_apartment(number + 1)
    names = {load_catalogue().canonical(name): name for name in _UNITY_NAMES.split()}
    kitchens = [node.id for node in graph.nodes.values() if node.class_name == "dining_room"]
    for node in graph.nodes.values():
        name, states = names.get(node.class_name, node.class_name), node.states
        if name == "table":
            is_dining = any((node.id, "INSIDE", room) in graph.edges for room in kitchens)
            name = "kitchentable" if is_dining else "coffeetable"
        elif name == "door":
            states = states - {"CLOSED"} | {"OPEN"}
        graph.nodes[node.id] = replace(node, class_name=name, states=states)
    return Scene(graph, {})
