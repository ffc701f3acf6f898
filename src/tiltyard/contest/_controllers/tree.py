"""The nodes of behaviour trees, under the names that GIANT and EARS give them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

MAX_DEPTH = 250  # Unity's form nests three JSON levels for each, and Python reads under 1,000
MAX_NODES = 50_000  # in one controller

_LARGEST = 1_000_000


class Property(NamedTuple):
    """A node's setting: the values that a file may give it, and its value if none is given."""

    low: int
    high: int
    default: int = 0


class Kind(NamedTuple):
    """A composite has any number of children, a decorator one, and the others none."""

    role: Literal["composite", "decorator", "action", "condition"]
    properties: Mapping[str, Property] = {}
    slot: str | None = None  # what an action writes its only property to


_DIRECTION = Property(0, 3)  # 3 draws one of the others
_SWITCH = Property(0, 1, default=1)
_TEAM = Property(0, 2)
# Optimisers draw these from ranges of their own. One that names nothing makes a condition fail.
_INDEX = Property(-_LARGEST, _LARGEST)

KINDS = {
    "RootNode": Kind("decorator"),
    "Encapsulator": Kind("decorator"),
    "Inverter": Kind("decorator"),
    "Succeed": Kind("decorator"),
    "Failure": Kind("decorator"),
    "Repeat": Kind("decorator", {"restartOnSuccess": _SWITCH, "restartOnFailure": _SWITCH}),
    "Timeout": Kind("decorator", {"duration": Property(0, _LARGEST, default=1)}),
    "Sequencer": Kind("composite"),
    "Selector": Kind("composite"),
    "InterruptSelector": Kind("composite"),
    "RandomSelector": Kind("composite"),
    "Parallel": Kind("composite"),
    "MoveForward": Kind("action", {"moveForwardDirection": _DIRECTION}, "moveForwardDirection"),
    "MoveSide": Kind("action", {"moveSideDirection": _DIRECTION}, "moveSideDirection"),
    "Rotate": Kind("action", {"rotateDirection": _DIRECTION}, "rotateDirection"),
    "RotateTurret": Kind("action", {"rotateDirection": _DIRECTION}, "rotateTurretDirection"),
    "Shoot": Kind("action", {"shoot": _SWITCH}, "shootMissile"),
    "PlaceBomb": Kind("action", {"placeBomb": _SWITCH}, "placeBomb"),
    "PickUpBall": Kind("action", {"pickupBall": _SWITCH}, "pickupBall"),
    "ThrowBall": Kind("action", {"throwBall": _SWITCH}, "throwBall"),
    "HealthLevelBellow": Kind("condition", {"healthLevel": _INDEX}),
    "ShieldLevelBellow": Kind("condition", {"shieldLevel": _INDEX}),
    "AmmoLevelBellow": Kind("condition", {"ammoLevel": _INDEX}),
    "RayHitObject": Kind(
        "condition",
        {"targetGameObject": _INDEX, "side": _INDEX, "rayIndex": _INDEX, "targetTeamType": _TEAM},
    ),
    "GridCellContainsObject": Kind(
        "condition",
        {
            "targetGameObject": _INDEX,
            "gridPositionX": _INDEX,
            "gridPositionY": _INDEX,
            "targetTeamType": _TEAM,
        },
    ),
    "GoalAhead": Kind("condition", {"goalType": Property(0, 1)}),
    "BallInHand": Kind("condition"),
    "BallInRange": Kind("condition"),
}
ALIASES = {"Succeeder": "Succeed", "Failer": "Failure", "Repeater": "Repeat"}

Row = tuple[str, dict[str, float], int]  # a node's name, properties and number of children


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """A node of a kind in KINDS. Properties that are left out get their defaults.

    Nodes compare by value. Comparing, hashing and pickling work at any depth.
    """

    name: str
    properties: Mapping[str, float] = field(default_factory=dict)
    children: tuple["Node", ...] = field(default=(), repr=False)
    size: int = field(init=False)  # nodes, this one included
    depth: int = field(init=False)  # 1 for a leaf
    _hash: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        given, children = dict(self.properties), tuple(self.children)
        known = KINDS[self.name].properties
        properties = {key: given.get(key, known[key].default) for key in known}
        settle = object.__setattr__
        settle(self, "properties", properties)
        settle(self, "children", children)
        settle(self, "size", 1 + sum(child.size for child in children))
        settle(self, "depth", 1 + max((child.depth for child in children), default=0))
        settle(self, "_hash", hash((self.name, *properties.values(), children)))

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    def walk(self) -> Iterator["Node"]:
        """Yield the subtree in reading order: each node before its children."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def rows(self) -> list[Row]:
        """Return the subtree as a flat list in reading order, which `from_rows` takes."""
        return [(node.name, dict(node.properties), len(node.children)) for node in self.walk()]

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node) or self._hash != other._hash:
            return False
        return self is other or self.rows() == other.rows()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_rows, (self.rows(),)


def from_rows(rows: list[Row]) -> Node:
    built: list[Node] = []
    for name, properties, count in reversed(rows):
        built.append(Node(name, properties, tuple(built.pop() for _ in range(count))))
    return built[0]


def looped(body: Node) -> Node:
    """Put RootNode and Repeat above a node, as EARS does, so that it runs at every decision."""
    return Node("RootNode", {}, (Node("Repeat", {}, (body,)),))


def breadth_first(root: Node, *, closed: str | None = None) -> list[int]:
    """Return the nodes' places in reading order, level by level, not entering the kind `closed`."""
    queue = [(0, root)]
    for place, node in queue:
        if node.name != closed:
            child_place = place + 1
            for child in node.children:
                queue.append((child_place, child))
                child_place += child.size
    return [place for place, _ in queue]
