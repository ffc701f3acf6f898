"""The nodes of behaviour trees, under the names that GIANT and EARS give them, and their checks."""

import difflib
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tiltyard.core._errors import InputError, suggest

MAX_DEPTH = 250  # Unity's form nests three JSON levels for each, and Python reads under 1,000
MAX_NODES = 50_000  # in one controller

_LARGEST = 1_000_000
ALIASES = {"Succeeder": "Succeed", "Failer": "Failure", "Repeater": "Repeat"}
NodeRow = tuple[str, dict[str, float], int]  # a node's name, properties and number of children
_TURNS = {"none": 0, "left": 1, "right": 2, "random": 3}
WORDS = {
    "moveForwardDirection": {"none": 0, "forward": 1, "back": 2, "random": 3},
    "moveSideDirection": _TURNS,
    "rotateDirection": _TURNS,
    "side": {"centre": 0, "center": 0, "left": 1, "right": 2},
    "targetTeamType": {"any": 0, "teammate": 1, "opponent": 2},
    "goalType": {"own": 0, "opponent": 1},
}
_TRUTHS = {"false": 0, "true": 1}


class Property(NamedTuple):
    """A node's setting: the values that a file may give it, and its value if none is given."""

    low: int
    high: int
    default: int = 0


class NodeKind(NamedTuple):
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
    "RootNode": NodeKind("decorator"),
    "Encapsulator": NodeKind("decorator"),
    "Inverter": NodeKind("decorator"),
    "Succeed": NodeKind("decorator"),
    "Failure": NodeKind("decorator"),
    "Repeat": NodeKind("decorator", {"restartOnSuccess": _SWITCH, "restartOnFailure": _SWITCH}),
    "Timeout": NodeKind("decorator", {"duration": Property(0, _LARGEST, default=1)}),
    "Sequencer": NodeKind("composite"),
    "Selector": NodeKind("composite"),
    "InterruptSelector": NodeKind("composite"),
    "RandomSelector": NodeKind("composite"),
    "Parallel": NodeKind("composite"),
    "MoveForward": NodeKind("action", {"moveForwardDirection": _DIRECTION}, "moveForwardDirection"),
    "MoveSide": NodeKind("action", {"moveSideDirection": _DIRECTION}, "moveSideDirection"),
    "Rotate": NodeKind("action", {"rotateDirection": _DIRECTION}, "rotateDirection"),
    "RotateTurret": NodeKind("action", {"rotateDirection": _DIRECTION}, "rotateTurretDirection"),
    "Shoot": NodeKind("action", {"shoot": _SWITCH}, "shootMissile"),
    "PlaceBomb": NodeKind("action", {"placeBomb": _SWITCH}, "placeBomb"),
    "PickUpBall": NodeKind("action", {"pickupBall": _SWITCH}, "pickupBall"),
    "ThrowBall": NodeKind("action", {"throwBall": _SWITCH}, "throwBall"),
    "HealthLevelBellow": NodeKind("condition", {"healthLevel": _INDEX}),
    "ShieldLevelBellow": NodeKind("condition", {"shieldLevel": _INDEX}),
    "AmmoLevelBellow": NodeKind("condition", {"ammoLevel": _INDEX}),
    "RayHitObject": NodeKind(
        "condition",
        {"targetGameObject": _INDEX, "side": _INDEX, "rayIndex": _INDEX, "targetTeamType": _TEAM},
    ),
    "GridCellContainsObject": NodeKind(
        "condition",
        {
            "targetGameObject": _INDEX,
            "gridPositionX": _INDEX,
            "gridPositionY": _INDEX,
            "targetTeamType": _TEAM,
        },
    ),
    "GoalAhead": NodeKind("condition", {"goalType": Property(0, 1)}),
    "BallInHand": NodeKind("condition"),
    "BallInRange": NodeKind("condition"),
}


@dataclass(frozen=True, slots=True, eq=False)
class TreeNode:
    """A node of a kind in KINDS. Properties that are left out get their defaults.

    Nodes compare by value. Comparing, hashing and pickling work at any depth.
    """

    name: str
    properties: Mapping[str, float] = field(default_factory=dict)
    children: tuple["TreeNode", ...] = field(default=(), repr=False)
    size: int = field(init=False)  # nodes, this one included
    depth: int = field(init=False)  # 1 for a leaf
    _hash: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        given, children = dict(self.properties), tuple(self.children)
        known = KINDS[self.name].properties
        properties = {key: given.get(key, known[key].default) for key in known}
        assign = object.__setattr__
        assign(self, "properties", properties)
        assign(self, "children", children)
        assign(self, "size", 1 + sum(child.size for child in children))
        assign(self, "depth", 1 + max((child.depth for child in children), default=0))
        assign(self, "_hash", hash((self.name, *properties.values(), children)))

    @property
    def kind(self) -> NodeKind:
        return KINDS[self.name]

    def walk(self) -> Iterator["TreeNode"]:
        """Yield the subtree in reading order: each node before its children."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def rows(self) -> list[NodeRow]:
        """Return the subtree as a flat list in reading order, which `from_rows` takes."""
        return [(node.name, dict(node.properties), len(node.children)) for node in self.walk()]

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TreeNode) or self._hash != other._hash:
            return False
        return self is other or self.rows() == other.rows()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_rows, (self.rows(),)


def from_rows(rows: list[NodeRow]) -> TreeNode:
    built: list[TreeNode] = []
    for name, properties, count in reversed(rows):
        built.append(TreeNode(name, properties, tuple(built.pop() for _ in range(count))))
    return built[0]


def looped(body: TreeNode) -> TreeNode:
    """Put RootNode and Repeat above a node, as EARS does, so that it runs at every decision."""
    return TreeNode("RootNode", {}, (TreeNode("Repeat", {}, (body,)),))


def breadth_first(root: TreeNode, *, closed: str | None = None) -> list[int]:
    """Return the nodes' places in reading order, level by level, not entering the kind `closed`."""
    queue = [(0, root)]
    for place, node in queue:
        if node.name != closed:
            child_place = place + 1
            for child in node.children:
                queue.append((child_place, child))
                child_place += child.size
    return [place for place, _ in queue]


_NAMES = {name.casefold(): ALIASES.get(name, name) for name in (*KINDS, *ALIASES)}


class NodeError(InputError):
    """What is wrong with a node, and the fix. The reader adds where it is."""


def fold_keys(item: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().casefold(): value for key, value in item.items()}


def kind_name(written: Any) -> str:
    if not isinstance(written, str) or not written.strip():
        raise NodeError('a node has no name. Give it one, such as "Selector".')
    if name := _NAMES.get(written.strip().casefold()):
        return name
    raise NodeError(f"no node is named {written[:60]!r}. {suggest(written, KINDS)}")


def make_node(name: str, fields: Mapping[str, Any], children: Sequence[TreeNode] = ()) -> TreeNode:
    """Build a node from fields with folded keys. Those that are not its properties are skipped."""
    kind = KINDS[name]
    if kind.role == "decorator" and len(children) != 1:
        if not children:
            raise NodeError(f"{name} has no child. Give it one, or remove it.")
        raise NodeError(f"{name} takes one child, not {len(children)}. Put them in a Sequencer.")
    if kind.role in ("action", "condition") and children:
        raise NodeError(f"{name} cannot have children. Put it and them in a Sequencer.")
    given = {key: fields[key.casefold()] for key in kind.properties if key.casefold() in fields}
    properties = {key: _number(name, key, raw) for key, raw in given.items()}
    return TreeNode(name, properties, tuple(children))


def refuse_misspelt(name: str, fields: Mapping[str, Any]) -> None:
    """Refuse a key that looks like a missing property, which would silently read its default."""
    known = {key.casefold(): key for key in KINDS[name].properties}
    missing = [key for key in known if key not in fields]
    for key in fields if missing else ():
        if key not in known and (close := difflib.get_close_matches(key[:60], missing, 1, 0.8)):
            raise NodeError(f"{name} has no property {key[:60]!r}. Write {known[close[0]]!r}.")


def _number(name: str, key: str, written: Any) -> float:
    low, high, _ = KINDS[name].properties[key]
    value = written
    if isinstance(value, str):
        try:
            value = float(WORDS.get(key, _TRUTHS).get(value.strip().casefold(), value))
        except ValueError:
            value = None
    if isinstance(value, int | float) and low <= value <= high:
        if value == int(value):
            return int(value)
        if key == "duration":
            return value
    wanted = "seconds" if key == "duration" else "a whole number"
    words = f", or one of: {', '.join(WORDS[key])}" if key in WORDS else ""
    raise NodeError(
        f"{key} of {name} is {reprlib.repr(written)}. Use {wanted} from {low:,} to {high:,}{words}."
    )
