"""Writing behaviour trees as EARS does, and individuals as Unity stores them."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tiltyard.contest._controllers.individual import Individual, Tree
from tiltyard.contest._controllers.tree import ALIASES, Node, breadth_first
from tiltyard.contest._controllers.typed import add_typed, typed_list
from tiltyard.core._errors import InputError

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


def trees_to_json(individuals: Sequence[Individual]) -> list[dict[str, Any]]:
    """Return the list that EARS would write. Each individual must be a single tree."""
    entries = []
    for number, individual in enumerate(individuals):
        first, *others = _trees(individual)
        if others:
            raise InputError(
                f"{individual.name} has {1 + len(others)} controllers, and EARS's form holds one "
                "for each individual. Keep it in Unity's form."
            )
        root = _ears_node(first.root, _Guids([first], number))
        entries.append({"Name": "BtTree", "RootNode": root})
    return entries


def individual_to_json(individual: Individual, number: int) -> dict[str, Any]:
    """Return the content of `Individual_<number>.json`."""
    stored: dict[str, Any] = add_typed(individual_object(individual, number))
    return stored


def individual_object(individual: Individual, number: int) -> dict[str, Any]:
    """Return Unity's form without `$id` and `$ref`, to be put in a document for `add_typed`."""
    guids = _Guids(_trees(individual), number)
    controllers = [_unity_controller(tree, guids) for tree in _trees(individual)]
    return {
        "$type": "AgentOrganizations.Individual, Assembly-CSharp",
        "IndividualId": number,
        "AgentControllers": typed_list("AgentControllers.AgentController", controllers),
        "name": f"Individual_{number}",
        "hideFlags": 0,
    }


class _Guids:
    """Distinct guids that follow from an individual's trees and number."""

    def __init__(self, trees: Sequence[Tree], number: int) -> None:
        content = repr((number, [tree.root.rows() for tree in trees]))
        self._last = int(hashlib.sha256(content.encode()).hexdigest()[:24], 16) << 32

    def take(self) -> str:
        self._last += 1
        return str(uuid.UUID(int=self._last, version=4))


def _trees(individual: Individual) -> list[Tree]:
    trees = [controller for controller in individual.controllers if isinstance(controller, Tree)]
    if len(trees) < len(individual.controllers):
        raise InputError(f"{individual.name} is not a behaviour tree. GIANT's forms hold no other.")
    return trees


def _ears_node(node: Node, guids: _Guids) -> dict[str, Any]:
    item: dict[str, Any] = {"Name": _WIRE_NAMES.get(node.name, node.name)}
    for child in node.children:
        item.setdefault("Children", []).append(_ears_node(child, guids))
    item["Guid"] = guids.take()
    if node.properties:
        item["Properties"] = [{"Name": key, "Value": v} for key, v in node.properties.items()]
    return item


def _unity_controller(tree: Tree, guids: _Guids) -> dict[str, Any]:
    items: list[dict[str, Any]] = []
    columns: Counter[int] = Counter()

    def add(node: Node, level: int) -> dict[str, Any]:
        item = _object(_GAME_NAMESPACES.get(node.name, "") + node.name)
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
        item |= _editor_fields(node.name, guids.take(), columns[level] * _COLUMN, level * _ROW)
        return item

    return _object(
        "BehaviorTreeAgentController",
        RootNode=add(tree.root, 0),
        TreeState=0,
        Nodes={"$type": _NODE_LIST, "$values": [items[at] for at in breadth_first(tree.root)]},
        Blackboard=_object("Blackboard", actionsOut=None),
        AgentControllerId=0,
        ControllerType=0,
        name="AgentController",
        hideFlags=0,
    )


def _editor_fields(name: str, guid: str, x: float, y: float) -> dict[str, Any]:
    return {
        "state": 0,
        "started": False,
        "guid": guid,
        "position": {"$type": "UnityEngine.Vector2, UnityEngine.CoreModule", "x": x, "y": y},
        "context": None,
        "blackboard": _object("Blackboard", actionsOut=None),
        "callFrequencyCount": 0,
        "description": "",
        "drawGizmos": False,
        "name": name,
        "hideFlags": 0,
    }


def _object(kind: str, **fields: Any) -> dict[str, Any]:
    return {"$type": f"{_NAMESPACE}.{kind}, Assembly-CSharp", **fields}
