"""Best-first search for a win, in the real simulation.

Nodes nearer the exit come first, less a penalty for each earlier node in the same situation: cell,
motion and nearest body. That count-based penalty makes the search back out of dead ends. States
that are nearly the same are merged, so a search that finds nothing proves nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds._heap import HEAP_ROW, pop_min, push
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.moves import TOP_SPEED, TOP_WALKING_SPEED
from tiltyard.worlds.mario._game.state import DOWN, JUMP, LEFT, RIGHT, RUN, Game, Records
from tiltyard.worlds.mario._game.ticks import CANNON_PERIOD, GameState, tick
from tiltyard.worlds.mario._tiles import Tiles

# In order of preference. Those that hold Down come last, since a small Mario cannot duck.
ACTIONS = (
    *(RIGHT | RUN, RIGHT | RUN | JUMP, 0, JUMP, LEFT | RUN, LEFT | RUN | JUMP),
    *(RIGHT, RIGHT | JUMP, DOWN, DOWN | JUMP),
)
BODIES_PER_NODE, EDITS_PER_NODE = 16, 16  # on average; a search that needs more ends early
NEAR = 56  # pixels within which other bodies tell states apart

_NODE = np.dtype(
    [(name, np.int32) for name in ("parent", "action", "steps", "first_body", "first_edit")]
)


class SearchConfig(NamedTuple):
    hold: int  # ticks for which an action is kept
    action_count: int
    resolution: float  # in pixels
    revisit_penalty: float  # in pixels
    step_cost: float  # in pixels
    sight: float  # the pixels within which the nearest body is part of Mario's situation


class Tree(NamedTuple):
    """The expanded nodes with their states. An open node is only its parent and an action."""

    nodes: Records
    headers: Records  # the last is that of the game being played
    bodies: Records
    edits: NDArray[np.int64]
    heap: Records
    seen: NDArray[np.uint32]  # a hash table of states, without chaining
    visits: NDArray[np.uint32]  # likewise, counts by situation


def search(start: GameState, config: SearchConfig, budget: int, max_steps: int) -> list[int] | None:
    """Return actions that win within `max_steps`, expanding at most `budget` nodes."""
    slots = 1 << (budget * 16).bit_length()
    tree = Tree(
        np.empty(budget + 1, _NODE),
        np.empty(budget + 1, st.HEADER),
        np.empty(budget * BODIES_PER_NODE + 512 * len(start.bodies), st.BODY),
        np.empty(budget * EDITS_PER_NODE + len(start.cells), np.int64),
        np.empty(budget * len(ACTIONS) + 1, HEAP_ROW),
        np.zeros(slots, np.uint32),
        np.zeros(slots // 4, np.uint32),
    )
    cells = np.where(start.cells == lv.COIN, lv.EMPTY, start.cells)  # coins change nothing
    tree.headers[-1] = start.headers[0]
    own = start.bodies.copy(), cells.copy(), np.empty(len(cells), np.int64)
    node = _search(tree, *own, cells, config, max_steps)
    if node < 0:
        return None
    actions: list[int] = []
    while node:
        parent, action, steps, *_ = tree.nodes[node].tolist()
        actions += [action] * (steps - int(tree.nodes[parent]["steps"]))
        node = parent
    return actions[::-1]


@kernel
def _search(
    tree: Tree,
    bodies: Records,
    cells: Tiles,
    edits: NDArray[np.int64],
    first_cells: Tiles,
    config: SearchConfig,
    max_steps: int,
) -> int:
    """Return the winning node, or -1."""
    game, root, size = Game(tree.headers[-1], bodies, cells, edits), tree.nodes[0], 0
    game.header.edit_count = root.steps = root.first_body = root.first_edit = 0
    top_speed = TOP_SPEED if game.header.can_run else TOP_WALKING_SPEED
    for node in range(len(tree.nodes) - 1):
        if not _store(tree, node, game):
            break
        child = tree.nodes[node + 1]
        is_small = game.header.mode == st.SMALL
        for choice in range(config.action_count):
            if is_small and ACTIONS[choice] & DOWN:
                break
            _make_child(tree, child, node, ACTIONS[choice], game, first_cells, config.hold)
            ticks_needed = int((16 * game.header.exit_x - game.bodies[0].x) / top_speed)
            is_late = 0 < game.header.clock_ms < ticks_needed * st.TICK_MS
            if is_late or child.steps + ticks_needed > max_steps:
                continue
            if game.header.status == st.WIN:
                return node + 1
            if game.header.status == st.RUNNING and _is_new(tree.seen, game, config.resolution):
                cost = config.revisit_penalty * _visit(tree.visits, game, config.sight)
                cost += config.step_cost * child.steps - game.bodies[0].x + 0.001 * choice
                size = push(tree.heap, size, cost, node * len(ACTIONS) + choice)
        if not size:
            break
        parent, choice = divmod(tree.heap[0].value, len(ACTIONS))
        size = pop_min(tree.heap, size)
        _make_child(tree, child, parent, ACTIONS[choice], game, first_cells, config.hold)
    return -1


@inner_kernel
def _make_child(
    tree: Tree,
    child: st.Record,
    parent: int,
    action: int,
    game: Game,
    first_cells: Tiles,
    hold: int,
) -> None:
    """Load the parent's state into `game`, and hold the action, also through a freeze."""
    node, header = tree.nodes[parent], game.header
    for index in game.edits[: header.edit_count]:
        game.cells[index] = first_cells[index]
    tree.headers[-1] = tree.headers[parent]
    for index in range(header.count):
        game.bodies[index] = tree.bodies[node.first_body + index]
    for index in range(header.edit_count):
        edit = game.edits[index] = tree.edits[node.first_edit + index]
        game.cells[edit] = st.spent(first_cells[edit])
    child.parent, child.action, child.steps = parent, action, node.steps
    while child.steps < node.steps + hold or header.freeze:
        tick(game, action)
        child.steps += 1
        if header.status != st.RUNNING:
            break


@small_kernel
def _store(tree: Tree, node: int, game: Game) -> bool:
    """Keep a node's state, if there is room."""
    here, following, header = tree.nodes[node], tree.nodes[node + 1], game.header
    following.first_body = here.first_body + header.count
    following.first_edit = here.first_edit + header.edit_count
    if following.first_body > len(tree.bodies) or following.first_edit > len(tree.edits):
        return False
    tree.headers[node] = header
    for index in range(header.count):
        tree.bodies[here.first_body + index] = game.bodies[index]
    for index in range(header.edit_count):
        tree.edits[here.first_edit + index] = game.edits[index]
    return True


@small_kernel
def _is_new(seen: NDArray[np.uint32], game: Game, resolution: float) -> bool:
    header, mario = game.header, game.bodies[0]
    key = _mix(header.mode << 40, header.edit_count)
    key = _mix(_mix(key, mario.x / resolution), mario.y / resolution)
    key = _mix(_mix(key, 4 * mario.vx / resolution), 0 if mario.grounded else mario.vy / 2)
    key = _mix(key, header.boost * 4 + header.jump_ready * 2 + header.ducking)
    key = _mix(key, _waiting_time(game))
    for body in game.bodies[1 : header.count]:
        if abs(body.x - mario.x) < NEAR and body.kind != lv.FIREBALL:
            key = _mix(_mix(_mix(key, body.x / resolution), body.y / resolution), body.timer / 2)
    slot, check = key >> 32 & len(seen) - 1, key & 0xFFFFFFFF
    is_new: bool = seen[slot] != check
    seen[slot] = check
    return is_new


@small_kernel
def _visit(visits: NDArray[np.uint32], game: Game, sight: float) -> int:
    """Count a visit to Mario's cell in his present situation, and return the earlier ones."""
    mario = game.bodies[0]
    key = _mix(_mix(_mix(game.header.mode << 40, mario.x / 16), mario.y / 16), mario.vx / 4 + 0.5)
    key = _mix(_mix(key, 2 if mario.grounded else mario.vy < 0), _waiting_time(game))
    nearest = _nearest_body(game, sight)
    if nearest:
        body = game.bodies[nearest]
        key = _mix(_mix(_mix(key, body.x / 32), body.y / 32), 4 * body.kind + body.facing)
    slot = key >> 32 & len(visits) - 1
    visits[slot] += 1
    return int(visits[slot] - 1)


@small_kernel
def _nearest_body(game: Game, sight: float) -> int:
    """Return its index, or 0 if none is in sight."""
    mario, nearest = game.bodies[0], 0
    for index in range(1, game.header.count):
        distance = abs(game.bodies[index].x - mario.x) + abs(game.bodies[index].y - mario.y)
        if distance < sight:
            nearest = index
            sight = distance
    return nearest


@small_kernel
def _waiting_time(game: Game) -> float:
    """At rest, time tells states apart, so that Mario can wait for a bullet or an enemy."""
    mario = game.bodies[0]
    return game.header.tick % CANNON_PERIOD / 2 if mario.grounded and mario.vx == 0 else 0.0


@small_kernel
def _mix(key: int, value: float) -> int:
    mixed = (key ^ int(np.floor(value))) * 0x2545F4914F6CDD1D + 1
    return mixed ^ mixed >> 29
