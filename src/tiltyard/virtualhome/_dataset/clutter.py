"""The random part of a prepared scene: things that the program does not use, and their states."""

from collections.abc import Collection, Sequence
from random import Random

from tiltyard.virtualhome._dataset.draft import Draft
from tiltyard.worlds.household._catalogue import Place
from tiltyard.worlds.household._terms import LIE_CAPACITY, RELATIONS, SIT_CAPACITY

FIRST_CLUTTER_ID = 2000
SIZES = {"v1": (280, 300), "v2": (480, 500), "strict": (280, 300)}
TRIES_PER_NODE = 20  # a scene may have no place for anything
SEAT_CLASSES = frozenset({*SIT_CAPACITY, *LIE_CAPACITY, "chair", "toilet"})


def add_clutter(draft: Draft, dialect: str, random: Random) -> None:
    """Put random things in their usual places, until the scene has a random size."""
    size = random.randint(*SIZES[dialect])
    catalogue = draft.catalogue
    names = [name for name in catalogue.places if name in catalogue.properties]
    for _ in range(TRIES_PER_NODE * size if names else 0):
        if len(draft.graph.nodes) >= size:
            return
        name = random.choice(names)
        places = [place for place in catalogue.places[name] if place.destination in draft.of_class]
        if places and (spots := _spots(draft, place := random.choice(places))):
            spot = random.choice(spots)
            if not _is_full(draft, spot):
                _put(draft, name, place.relation, spot)


def redraw_states(draft: Draft, spared: Collection[int], random: Random) -> None:
    """Give each node one random state of those that its class can have."""
    for node in list(draft.graph.nodes.values()):
        if node.id not in spared and (states := draft.catalogue.states.get(node.class_name)):
            draft.set_state(node.id, random.choice(states))


def clear_seat(draft: Draft, seat: int, random: Random) -> None:
    """Move all that is ON a seat to a random floor."""
    if draft.graph.nodes[seat].class_name not in SEAT_CLASSES:
        return
    for node in sorted(draft.load_of(seat)):
        pairs = ((node, seat), (seat, node))
        draft.disconnect((start, relation, end) for start, end in pairs for relation in RELATIONS)
        if floors := draft.of_class.get("floor"):
            floor = random.choice(floors)
            draft.connect(node, "ON", floor)
            draft.link(node, floor)


def fill_seat(draft: Draft, seat: int, random: Random) -> None:
    """Pile things ON a seat until nobody can sit or lie there."""
    class_name, catalogue = draft.graph.nodes[seat].class_name, draft.catalogue
    movable = [name for name, has in catalogue.properties.items() if "GRABBABLE" in has]
    usual = [
        name
        for name in movable
        if any(place[:2] == (class_name, "ON") for place in catalogue.places.get(name, ()))
    ]
    for _ in range(_capacity(class_name) - len(draft.load_of(seat)) if movable else 0):
        _put(draft, random.choice(usual or movable), "ON", seat)


def _spots(draft: Draft, place: Place) -> Sequence[int]:
    spots = draft.of_class[place.destination]
    if place.room is None:
        return spots
    rooms = draft.of_class.get(place.room, ())
    return [spot for spot in spots if draft.room_of(spot) in rooms]


def _put(draft: Draft, name: str, relation: str, spot: int) -> None:
    if (room := draft.room_of(spot)) is not None:
        node = draft.create(name, room, FIRST_CLUTTER_ID)
        draft.connect(node, relation, spot)
        draft.link(node, spot)


def _is_full(draft: Draft, spot: int) -> bool:
    class_name = draft.graph.nodes[spot].class_name
    return class_name in SEAT_CLASSES and len(draft.load_of(spot)) >= _capacity(class_name)


def _capacity(class_name: str) -> int:
    return max(SIT_CAPACITY.get(class_name, 1), LIE_CAPACITY.get(class_name, 1))
