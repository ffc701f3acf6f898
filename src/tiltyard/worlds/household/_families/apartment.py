"""Small apartments that take a fraction of a millisecond to make.

Rooms are cells of a grid with two rows. Each wall has two bays, and a bay takes one door or one
piece of furniture, so nothing is tested for overlap. Lengths are whole centimetres. Every class but
doors and floors occurs at most once, so a class names a node, as it does in an instruction.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from tiltyard.core._family import StableRandom
from tiltyard.worlds.household._catalogue import DATA, load_catalogue, read_data
from tiltyard.worlds.household._graph import Edge, Graph, Node
from tiltyard.worlds.household._terms import AGENT_CLASS, OPPOSITE

ROOMS = ("kitchen", "living_room", "bedroom", "bathroom")
COLUMNS = 3
WIDTHS, DEPTHS, HEIGHT = (440, 560), (460, 540), 260  # of a room
CORNER, SIDE_BAY = 100, 130  # the side walls' bays keep clear of the other walls' furniture
DOOR_SIZE = 90, 210, 10
EXTRA_PROBABILITY = 0.6  # of a piece of furniture that nothing calls for
THINGS_PER_ROOM = 3  # that the goal does not need

# A room's walls: the one that it shares with the other row, the one opposite, and its sides.
INNER, OUTER, LEFT, RIGHT = range(4)
_BAYS = [(wall, bay) for wall in range(4) for bay in range(2)]


class Piece(NamedTuple):
    """A class of furniture, as `families.yaml` describes it."""

    room: str
    size: tuple[int, ...]
    where: str
    offset: int
    is_basic: bool
    relation: str  # of the things that it keeps
    keeps: tuple[str, ...]


class _Box(NamedTuple):
    x: int  # of the centre
    z: int
    bottom: int
    size: tuple[int, ...]  # along the wall, up, and away from the wall
    is_sideways: bool = False

    def to_json(self) -> dict[str, list[float]]:
        x, z, bottom, (width, height, depth), is_sideways = self
        if is_sideways:
            width, depth = depth, width
        center = [x / 100, (2 * bottom + height) / 200, z / 100]
        return {"center": center, "size": [width / 100, height / 100, depth / 100]}


class Door(NamedTuple):
    near: str  # the room on the side of the character's start
    far: str
    box: _Box


@cache
def pieces() -> dict[str, Piece]:
    data, found = read_data(DATA / "families.yaml"), {}
    for room in ROOMS:
        for name, row in data[room].items():
            where, _, offset = row.get("where", "wall").partition(" ")
            size = tuple(map(int, row["size"].split()))
            relation, keeps = ("INSIDE", row["in"]) if "in" in row else ("ON", row.get("on", ""))
            place = where, int(offset or 0), "basic" in row
            found[name] = Piece(room, size, *place, relation, tuple(keeps.split()))
    return found


class Apartment:
    """Rooms with their basic furniture, to which a family adds what its task needs.

    Attributes:
        rooms: Their classes. The character starts in the first.
        doors: By room, the one through which it is first entered.
        closed_doors: The rooms whose door that is closed.
        places: For each small thing, its relation to the furniture that it rests on or in.
    """

    def __init__(self, rng: StableRandom, rooms: Sequence[str]) -> None:
        self.rng, self.rooms = rng, rooms
        self.doors: dict[str, Door] = {}
        self.closed_doors: list[str] = []
        self.places: dict[str, tuple[str, str]] = {}
        self._states: dict[str, tuple[str, ...]] = {"toilet": ("OPEN",)}  # no place to search
        self._furniture: dict[str, _Box] = {}
        self._bays = {room: rng.shuffled(_BAYS) for room in rooms}  # those that are free
        self._lay_out()
        for name, piece in pieces().items():
            if piece.is_basic and piece.room in rooms:
                self.furnish(name)

    def available(self, names: Iterable[str]) -> list[str]:
        """Return those pieces of furniture whose rooms there are."""
        return [name for name in names if pieces()[name].room in self.rooms]

    def furnish(self, name: str) -> None:
        """Add a piece of furniture, unless it is there."""
        if name in self._furniture:
            return
        piece = pieces()[name]
        if piece.where == "wall":
            bays, is_wide = self._bays[piece.room], piece.size[0] > SIDE_BAY
            bay = next(bay for bay in bays if bay[0] < LEFT or not is_wide)
            bays.remove(bay)
            box = self._in_bay(piece.room, *bay, piece.size, piece.size[2] // 2)
        elif piece.where == "middle":
            room = self._floors[piece.room]
            box = _Box(room.x, room.z, 0, piece.size, self.rng.random() < 0.5)
        else:  # on a wide piece, which is never sideways
            host = self._furniture[piece.where]
            box = _Box(host.x + piece.offset, host.z, host.size[1], piece.size)
        self._furniture[name] = box

    def put(self, thing: str, place: str) -> None:
        """Add a small thing, on a surface or in a container. The character HOLDS it."""
        if place == AGENT_CLASS:
            is_right_full = ("HOLDS_RH", place) in self.places.values()
            self.places[thing] = "HOLDS_LH" if is_right_full else "HOLDS_RH", place
        else:
            self.furnish(place)
            self.places[thing] = pieces()[place].relation, place

    def unused(self, things: Iterable[str]) -> str | None:
        """Draw one of these classes that the apartment does not have."""
        free = [thing for thing in things if thing not in self.places]
        return self.rng.choice(free) if free else None

    def set_state(self, name: str, state: str) -> None:
        self._states[name] = (*self._states.get(name, ()), state)

    def is_closed(self, name: str) -> bool:
        return "CLOSED" in _template(name, self._states.get(name, ()))[2]

    def way_to(self, room: str) -> list[str]:
        """Return the rooms that are entered on the way from the start, the farthest first."""
        return [room, *self.way_to(self.doors[room].near)] if room in self.doors else []

    def add_clutter(self, left_out: Collection[str] = ()) -> None:
        """Add other furniture, and things in their usual places."""
        rng, storage = self.rng, _storage()
        for name, piece in pieces().items():
            is_extra = piece.room in self.rooms and not piece.is_basic and name not in left_out
            if is_extra and self._bays[piece.room] and rng.random() < EXTRA_PROBABILITY:
                self.furnish(name)
        places = [name for name in self._furniture if name in storage]
        for _ in range(THINGS_PER_ROOM * len(self.rooms)):
            place = rng.choice(places)
            if (thing := rng.choice(pieces()[place].keeps)) not in self.places:
                self.put(thing, place)

    def graph(self) -> tuple[Graph, dict[str, int]]:
        """Return the scene, and each class's node. Ids say nothing of where a thing is."""
        nodes: dict[int, Node] = {}
        edges: list[Edge] = []
        ids: dict[str, int] = {}

        def add(name: str, room: str | None, box: _Box | None, states: tuple[str, ...] = ()) -> int:
            node = ids[name] = len(nodes) + 1
            nodes[node] = Node(node, name, *_template(name, states), None, box and box.to_json())
            if room:
                edges.append((node, "INSIDE", ids[room]))
            return node

        shuffled, states, kinds = self.rng.shuffled, self._states, pieces()
        for room in shuffled(self.rooms):
            floor = self._floors[room]
            add(room, None, floor)
            add("floor", room, _Box(floor.x, floor.z, -2, (floor.size[0], 2, floor.size[2])))
        agent = add(AGENT_CLASS, self.rooms[0], None)
        for near, far, box in self.doors.values():
            door = add("door", near, box, () if far in self.closed_doors else ("OPEN",))
            edges += (door, "BETWEEN", ids[near]), (door, "BETWEEN", ids[far])
        for name in shuffled(self._furniture):
            add(name, kinds[name].room, self._furniture[name], states.get(name, ()))
        edges += [(ids[n], "ON", ids[kinds[n].where]) for n in self._furniture if kinds[n].offset]
        if "sink" in ids:
            edges += (ids["sink"], "CLOSE", ids["faucet"]), (ids["faucet"], "CLOSE", ids["sink"])
        for name in shuffled(self.places):
            relation, place = self.places[name]
            is_held = place == AGENT_CLASS
            room = self.rooms[0] if is_held else kinds[place].room
            thing = add(name, room, None, states.get(name, ()))
            edges.append((agent, relation, thing) if is_held else (thing, relation, ids[place]))
        return Graph(nodes, set(edges)), ids

    def _lay_out(self) -> None:
        """Grow a tree of rooms on the grid. The kitchen has space for only two doors."""
        rng = self.rng
        cells = {self.rooms[0]: (rng.below(COLUMNS), rng.below(2))}
        nears: dict[str, str] = {}
        for room in self.rooms[1:]:
            kitchen_doors = [*nears, *nears.values()].count("kitchen")
            ways = [
                (near, cell)
                for near, (x, row) in cells.items()
                for cell in ((x - 1, row), (x + 1, row), (x, 1 - row))
                if 0 <= cell[0] < COLUMNS and cell not in cells.values()
                if near != "kitchen" or kitchen_doors < 2
            ]
            nears[room], cells[room] = rng.choice(ways)
        widths = [rng.between(*WIDTHS) // 20 * 20 for _ in range(COLUMNS)]
        self._floors = {}
        for room, (column, row) in cells.items():
            width, depth = widths[column], rng.between(*DEPTHS) // 20 * 20
            middle = sum(widths[:column]) + width // 2, (2 * row - 1) * depth // 2
            self._floors[room] = _Box(*middle, 0, (width, HEIGHT, depth))
        for far, near in nears.items():
            step, bay = cells[far][0] - cells[near][0], rng.below(2)
            walls = {0: (INNER, INNER), 1: (RIGHT, LEFT), -1: (LEFT, RIGHT)}[step]
            for room, wall in zip((near, far), walls, strict=True):
                self._bays[room].remove((wall, bay))
            self.doors[far] = Door(near, far, self._in_bay(near, walls[0], bay, DOOR_SIZE, 0))

    def _in_bay(self, room: str, wall: int, bay: int, size: tuple[int, ...], away: int) -> _Box:
        """Return a box somewhere in a bay, with its centre `away` from the wall."""
        x, z, _, (width, _, depth), _ = self._floors[room]
        outward, length = (1 if z > 0 else -1), width // 2 if wall < LEFT else SIDE_BAY
        along = bay * length + size[0] // 2 + self.rng.between(0, length - size[0])
        if wall < LEFT:
            from_inner_wall = away if wall == INNER else depth - away
            return _Box(x - width // 2 + along, outward * from_inner_wall, 0, size)
        from_middle = (width // 2 - away) * (-1 if wall == LEFT else 1)
        return _Box(x + from_middle, outward * (CORNER + along), 0, size, True)


@cache
def _storage() -> frozenset[str]:
    """Return the furniture in or on which things are kept, as opposed to an appliance."""
    has = load_catalogue().properties
    return frozenset(
        n for n, piece in pieces().items() if piece.keeps and "HAS_SWITCH" not in has[n]
    )


@cache
def _template(name: str, states: tuple[str, ...]) -> tuple[Any, frozenset[str], frozenset[str]]:
    """Return a class's category, properties and states, with these in place of the usual ones."""
    node = load_catalogue().new_node(0, name)
    return node.category, node.properties, node.states - {*map(OPPOSITE.get, states)} | {*states}
