"""Genetic programming over behaviour trees: random trees, crossover and mutation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from random import Random
from typing import NamedTuple

from tiltyard.contest._controllers.tree import KINDS, TreeNode

CROSSOVER_RATE = 0.75
MUTATION_RATE = 0.5
ELITE_FRACTION = 0.05
TOURNAMENT_SIZE = 4
START_DEPTHS = (3, 4)  # depths and sizes leave out RootNode and Repeat
MAX_DEPTH = 9
MAX_NODES = 98
MAX_CHILDREN = 4

_Path = tuple[int, ...]  # the numbers of the children that lead to a node
_FUNCTIONS = ("Sequencer", "Selector", "Sequencer", "Selector", "Inverter")
_MUTATIONS_UNTIL_NEW = 10
_GAUGE_CONDITIONS: dict[str, tuple[str, dict[str, Sequence[int]]]] = {
    "health": ("HealthLevelBellow", {"healthLevel": range(3)}),
    "shield": ("ShieldLevelBellow", {"shieldLevel": range(3)}),
    "ammo": ("AmmoLevelBellow", {"ammoLevel": range(3)}),
    "own_goal_ahead": ("GoalAhead", {"goalType": (0,)}),
    "opponent_goal_ahead": ("GoalAhead", {"goalType": (1,)}),
    "ball_in_hand": ("BallInHand", {}),
    "ball_in_range": ("BallInRange", {}),
}


class Terminal(NamedTuple):
    """A kind of leaf, the values that its properties are drawn from, and its sampling weight."""

    name: str
    choices: Mapping[str, Sequence[int]]
    weight: float


def terminals_for(
    slots: Collection[str], gauges: Collection[str], *, targets: int, rays: int
) -> list[Terminal]:
    """Return the leaves that mean something in a game. Half of those drawn are actions."""
    actions = [
        Terminal(name, {key: range(own.high + 1) for key, own in kind.properties.items()}, 1)
        for name, kind in KINDS.items()
        if kind.slot in slots
    ]
    ray: dict[str, Sequence[int]] = {
        "targetGameObject": range(targets),
        "side": range(3),
        "rayIndex": range(rays),
        "targetTeamType": range(3),
    }
    share = len(actions) / 4
    return [
        *actions,
        Terminal("RayHitObject", ray, len(actions) - (share if gauges else 0)),
        *(Terminal(*_GAUGE_CONDITIONS[gauge], share / len(gauges)) for gauge in gauges),
    ]


class Breeder:
    """Makes the bodies of trees. What it returns depends on its seed and the calls alone."""

    def __init__(self, terminals: Sequence[Terminal], seed: int) -> None:
        self._terminals = terminals
        self._random = Random(seed)

    def first_generation(self, size: int) -> list[TreeNode]:
        trees = (self._grow(self._random.choice(START_DEPTHS)) for _ in count())
        fitting = filter(_fits, trees)
        return [next(fitting) for _ in range(size)]

    def next_generation(self, ranked: Sequence[TreeNode]) -> list[TreeNode]:
        """Breed as many trees as are given, best first. The elite go on unchanged."""
        children = list(ranked[: max(1, round(ELITE_FRACTION * len(ranked)))])
        seen = set(children)
        while len(children) < len(ranked):
            child = self._select(ranked)
            if self._random.random() < CROSSOVER_RATE:
                child = self._cross(child, self._select(ranked))
            if self._random.random() < MUTATION_RATE:
                child = self._mutate(child)
            for _ in range(_MUTATIONS_UNTIL_NEW):  # a copy would waste its matches
                if child in seen:
                    child = self._mutate(child)
            children.append(child)
            seen.add(child)
        # Tournaments pair neighbours and let ties keep their order, so order must not be merit.
        self._random.shuffle(children)
        return children

    def _select(self, ranked: Sequence[TreeNode]) -> TreeNode:
        return ranked[min(self._random.randrange(len(ranked)) for _ in range(TOURNAMENT_SIZE))]

    def _cross(self, receiver: TreeNode, donor: TreeNode) -> TreeNode:
        graft = self._random.choice(list(donor.walk()))
        path, old = self._random.choice(list(_places(receiver)))
        # A graft beside the others keeps what worked, and so joins two parents' skills.
        is_added = old.kind.role == "composite" and self._random.random() < 0.25
        return _changed(receiver, path, self._with_child(old, graft) if is_added else graft)

    def _mutate(self, tree: TreeNode) -> TreeNode:
        path, old = self._random.choice(list(_places(tree)))
        roll = self._random.random()
        if self._random.random() < 0.5:
            new = self._with_rule(old)
        elif roll < 1 / 3:
            new = self._grow(self._random.randint(1, 3))
        elif not old.children:
            new = self._leaf([own for own in self._terminals if own.name == old.name])
        elif old.kind.role == "composite" and roll < 2 / 3:
            new = self._with_child(old, self._grow(self._random.randint(1, 2)))
        elif len(old.children) == 1:
            (new,) = old.children
        else:
            gone = self._random.randrange(len(old.children))
            new = replace(old, children=old.children[:gone] + old.children[gone + 1 :])
        return _changed(tree, path, new)

    def _with_rule(self, node: TreeNode) -> TreeNode:
        """Add an action that runs as well as a node, or instead of it while a condition holds."""
        actions = [own for own in self._terminals if KINDS[own.name].role == "action"]
        conditions = [own for own in self._terminals if own not in actions]
        if self._random.random() < 0.25:
            return TreeNode("Sequencer", {}, (self._leaf(actions), node))
        rule = TreeNode("Sequencer", {}, (self._leaf(conditions), self._leaf(actions)))
        return TreeNode("Selector", {}, (rule, node))

    def _with_child(self, parent: TreeNode, child: TreeNode) -> TreeNode:
        children = list(parent.children)
        children.insert(self._random.randint(0, len(children)), child)
        return replace(parent, children=tuple(children))

    def _grow(self, depth: int) -> TreeNode:
        if depth == 1:
            return self._leaf(self._terminals)
        name = self._random.choice(_FUNCTIONS)
        width = 1 if name == "Inverter" else self._random.randint(2, MAX_CHILDREN)
        depths = [depth - 1 if self._random.random() < 0.7 else 1 for _ in range(width)]
        return TreeNode(name, {}, tuple(map(self._grow, depths)))

    def _leaf(self, terminals: Sequence[Terminal]) -> TreeNode:
        ((name, choices, _),) = self._random.choices(terminals, [own.weight for own in terminals])
        return TreeNode(name, {key: self._random.choice(values) for key, values in choices.items()})


def _places(node: TreeNode, path: _Path = ()) -> Iterator[tuple[_Path, TreeNode]]:
    """Yield each node with its path."""
    yield path, node
    for number, child in enumerate(node.children):
        yield from _places(child, (*path, number))


def _changed(tree: TreeNode, path: _Path, new: TreeNode) -> TreeNode:
    """Return the tree with one subtree replaced, or as it is if that breaks a limit."""
    changed = _replaced(tree, path, new)
    return changed if _fits(changed) else tree


def _replaced(node: TreeNode, path: _Path, new: TreeNode) -> TreeNode:
    if not path:
        return new
    children = list(node.children)
    children[path[0]] = _replaced(children[path[0]], path[1:], new)
    return replace(node, children=tuple(children))


def _fits(tree: TreeNode) -> bool:
    return tree.depth <= MAX_DEPTH and tree.size <= MAX_NODES
