"""Writing trees in EARS's form and in Unity's, without replacing a file that we did not write."""

import hashlib
import json
import re
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.individual import BehaviourTree, Individual
from tiltyard.contest._controllers.tree import ALIASES, TreeNode, breadth_first
from tiltyard.contest._controllers.tree_reader import individuals_from_json
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import FOLDER, check_ours, check_output, write_text
from tiltyard.core._json import read_json

_WIRE_NAMES = {name: alias for alias, name in ALIASES.items() if name != "Repeat"}
_NAMESPACE = "AgentControllers.AIAgentControllers.BehaviorTreeAgentController"
_GAME_NAMESPACES = {
    "Shoot": "Robostrike.",
    "RotateTurret": "Robostrike.",
    "PlaceBomb": "BombClash.",
    "PickUpBall": "DodgeBall.",
    "ThrowBall": "DodgeBall.",
}
_NODE_LIST = f"System.Collections.Generic.List`1[[{_NAMESPACE}.BTNode, Assembly-CSharp]], mscorlib"
_COLUMN, _ROW = 170.0, 140.0  # the spacing of nodes in Unity's editor
_STORED_NAME = re.compile(r"Individual_([0-9]+)\.json")


def trees_to_json(individuals: Sequence[Individual]) -> list[dict[str, Any]]:
    """Return the list that EARS would write. Each individual must be a single tree."""
    entries = []
    for number, individual in enumerate(individuals):
        first, *others = roots_of(individual)
        if others:
            raise InputError(
                f"{individual.name} has {1 + len(others)} controllers, and EARS's form holds one "
                "for each individual. Keep it in Unity's form."
            )
        root = _ears_node(first, _guids([first], number))
        entries.append({"Name": "BtTree", "RootNode": root})
    return entries


def individual_to_json(individual: Individual, number: int) -> dict[str, Any]:
    """Return the content of `Individual_<number>.json`."""
    return add_typed(individual_object(individual, number))


def individual_object(individual: Individual, number: int) -> dict[str, Any]:
    """Return Unity's form without `$id` and `$ref`, to be put in a document for `add_typed`."""
    guids = _guids(roots_of(individual), number)
    controllers = [_unity_controller(root, guids) for root in roots_of(individual)]
    return typed(
        "AgentOrganizations.Individual",
        IndividualId=number,
        AgentControllers=typed_list("AgentControllers.AgentController", controllers),
        name=f"Individual_{number}",
        hideFlags=0,
    )


def _guids(trees: Sequence[TreeNode], number: int) -> Iterator[str]:
    """Return distinct guids that follow from an individual's trees and number."""
    content = repr((number, [root.rows() for root in trees]))
    base = int(hashlib.sha256(content.encode()).hexdigest()[:24], 16) << 32
    return (str(uuid.UUID(int=value, version=4)) for value in count(base + 1))


def roots_of(individual: Individual) -> list[TreeNode]:
    trees = [own.root for own in individual.controllers if isinstance(own, BehaviourTree)]
    if len(trees) < len(individual.controllers):
        raise InputError(f"{individual.name} is not a behaviour tree. GIANT's forms hold no other.")
    return trees


def _ears_node(node: TreeNode, guids: Iterator[str]) -> dict[str, Any]:
    item: dict[str, Any] = {"Name": _WIRE_NAMES.get(node.name, node.name)}
    for child in node.children:
        item.setdefault("Children", []).append(_ears_node(child, guids))
    item["Guid"] = next(guids)
    if node.properties:
        item["Properties"] = [{"Name": key, "Value": v} for key, v in node.properties.items()]
    return item


def _unity_controller(root: TreeNode, guids: Iterator[str]) -> dict[str, Any]:
    items: list[dict[str, Any]] = []
    columns: Counter[int] = Counter()

    def add(node: TreeNode, level: int) -> dict[str, Any]:
        item = typed(f"{_NAMESPACE}.{_GAME_NAMESPACES.get(node.name, '')}{node.name}")
        items.append(item)
        for key, value in node.properties.items():
            item[key] = bool(value) if node.name == "Repeat" else value
        children = []
        for child in node.children:
            children.append(add(child, level + 1))
        if node.kind.role == "composite":
            item["children"] = {"$type": _NODE_LIST, "$values": children}
        elif children:
            item["child"] = children[0]
        columns[level] += 1
        x, y = columns[level] * _COLUMN, level * _ROW
        item |= {  # the fields of Unity's editor
            "state": 0,
            "started": False,
            "guid": next(guids),
            "position": {"$type": "UnityEngine.Vector2, UnityEngine.CoreModule", "x": x, "y": y},
            "context": None,
            "blackboard": typed(f"{_NAMESPACE}.Blackboard", actionsOut=None),
            "callFrequencyCount": 0,
            "description": "",
            "drawGizmos": False,
            "name": node.name,
            "hideFlags": 0,
        }
        return item

    return typed(
        f"{_NAMESPACE}.BehaviorTreeAgentController",
        RootNode=add(root, 0),
        TreeState=0,
        Nodes={"$type": _NODE_LIST, "$values": [items[at] for at in breadth_first(root)]},
        Blackboard=typed(f"{_NAMESPACE}.Blackboard", actionsOut=None),
        AgentControllerId=0,
        ControllerType=0,
        name="AgentController",
        hideFlags=0,
    )


def convert_trees(individuals: Sequence[Individual], output: Path) -> int:
    """Write a .json file in EARS's form, or a folder in Unity's. Count the leftovers removed."""
    if output.suffix.lower() == ".gz":
        raise InputError(Problem("trees are written unpacked. Leave out the .gz.", output))
    is_file = output.suffix.lower() == ".json" and not output.is_dir()
    inputs = {source for individual in individuals for source in individual.sources}
    check_output(output, (".json",) if is_file else FOLDER, sorted(inputs))
    if not is_file:
        return _save_folder(individuals, output)
    data = trees_to_json(individuals)
    refuse_foreign(output)
    # The files of `contest evolve` are ours too, and differ only in their spacing.
    if output.exists() and output.read_bytes() != _dump(read_json(output)).encode():
        raise InputError(Problem("no conversion wrote this. Choose another output.", output))
    write_text(output, _dump(data))
    return 0


def _save_folder(individuals: Sequence[Individual], folder: Path) -> int:
    texts = [_dump(individual_to_json(one, number)) for number, one in enumerate(individuals)]
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("this is a file. Name a folder, or a .json file.", folder))
    names = filter(None, (_STORED_NAME.fullmatch(file.name) for file in folder.glob("*.json")))
    old = {folder / name[0]: int(name[1]) for name in names}
    for file, number in sorted(old.items()):
        refuse_foreign(file, number)
    new = {folder / f"Individual_{number}.json": text for number, text in enumerate(texts)}
    for file, text in new.items():
        write_text(file, text)
    for file in old.keys() - new.keys():
        file.unlink()
    return len(old.keys() - new.keys())


def refuse_foreign(path: Path, number: int | None = None) -> None:
    """Refuse all but our own trees: in EARS's form, or in Unity's under this number."""
    check_ours(path, lambda file: _is_ours(file, number), keep_link=True)


def _is_ours(path: Path, number: int | None) -> bool:
    """Our guids are a digest of the tree, so only an untouched file of ours is written alike."""
    try:
        data = read_json(path)
        found = individuals_from_json(data, path)
        again = trees_to_json(found) if number is None else individual_to_json(found[0], number)
    except InputError:
        return False
    return bool(data == again)


def _dump(data: Any) -> str:
    return json.dumps(data, separators=(",", ":")) + "\n"


def typed(kind: str, **fields: Any) -> dict[str, Any]:
    """Return an object of one of GIANT's types."""
    return {"$type": f"{kind}, Assembly-CSharp", **fields}


def typed_list(element_type: str, values: list[Any]) -> dict[str, Any]:
    """Return an array of one of GIANT's types, such as `AgentOrganizations.Team`."""
    return {"$type": f"{element_type}[], Assembly-CSharp", "$values": values}


def add_typed(data: dict[str, Any]) -> dict[str, Any]:
    """Return a copy in which each object with a `$type` has an `$id`, and a repeat is a `$ref`."""
    top = [data]
    labels: dict[int, str] = {}
    waiting: list[tuple[Any, Any]] = [(top, 0)]
    while waiting:
        parent, key = waiting.pop()
        item = parent[key]
        if id(item) in labels:
            parent[key] = {"$ref": labels[id(item)]}
        elif isinstance(item, dict | list):
            if isinstance(item, dict) and "$type" in item and "$values" not in item:
                labels[id(item)] = str(len(labels) + 1)
                parent[key] = {"$id": labels[id(item)], **item}
            else:
                parent[key] = item.copy()
            keys = item.keys() if isinstance(item, dict) else range(len(item))
            copy = parent[key]
            waiting += [(copy, k) for k in reversed(keys) if isinstance(copy[k], dict | list)]
    return top[0]
