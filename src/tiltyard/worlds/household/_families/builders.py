"""How each family lays out a task. A task has more rooms than asked for if it needs them."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, cycle, islice
from typing import Any, TypeAlias

from tiltyard.core._family import StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.household._families.apartment import ROOMS, pieces
from tiltyard.worlds.household._families.draft import PUT_DOWN_STEPS, Draft
from tiltyard.worlds.household._families.wording import at, in_its_room, listed, pronoun, the
from tiltyard.worlds.household._terms import AGENT_CLASS

Values: TypeAlias = Mapping[str, Any]

SURFACES = (
    *("kitchen_counter", "kitchen_table", "sofa", "desk", "coffee_table"),
    *("bed", "bench", "bathroom_counter"),
)
TABLES = ("kitchen_table", "coffee_table", "desk")
FOR_LAUNDRY = ("bed", "bench", "sofa", "bathroom_counter")
SHELVES = ("bookshelf", "tvstand", "desk", "bed", "bathroom_counter", "kitchen_counter")
CABINETS = (
    *("fridge", "cupboard", "pantry", "filing_cabinet"),
    *("wardrobe", "nightstand", "bathroom_cabinet"),
)
HIDING_PLACES = (*CABINETS, "oven", "dishwasher", "washing_machine")
DUSTY = ("desk", "coffee_table", "tvstand", "bookshelf", "bench", "nightstand")  # far from a tap
DEVICES = ("television", "tablelamp", "floor_lamp", "faucet")
APPLIANCES = (
    *("washing_machine", "dishwasher", "microwave"),
    *("toaster", "coffee_maker", "dvd_player"),
)
INGREDIENTS = {  # by where they are kept
    "fridge": ("carrot", "food_tomato", "cheese", "chicken", "fish", "food_bacon", "food_steak"),
    "pantry": ("food_potato", "food_onion", "apple", "bread"),
}
DRINKS, GLASSES = ("milk", "juice", "soda"), ("drinking_glass", "mug")
HANDFULS = ("keys", "newspaper", "book", "cellphone", "magazine", "clothes_hat", "apple", "toy")


def _some(draft: Draft, furniture: Sequence[str], count: int) -> list[str]:
    """Draw pieces of furniture, which repeat only once all those of the rooms are drawn."""
    return list(islice(cycle(draft.rng.shuffled(draft.home.available(furniture))), count))


def fetch(values: Values, rng: StableRandom) -> Task | None:
    draft = Draft(values, rng)
    [target] = _some(draft, SURFACES, 1)
    shut_in = min(values["shut_in"], values["things"])
    places = _some(draft, CABINETS, shut_in)
    others = [place for place in dict.fromkeys(SURFACES + SHELVES) if place != target]
    places += _some(draft, others, values["things"] - shut_in)
    kept: dict[str, list[str]] = {}
    for place in rng.shuffled(places):
        if not (thing := draft.home.unused(pieces()[place].keeps)):
            return None
        draft.take(thing, place)
        draft.deliver(thing, target)
        kept.setdefault(place, []).append(thing)
    if len(places) < values["things"]:
        return None
    things = [thing for each in kept.values() for thing in each]
    sourced = listed([f"{the(*each)} from {the(place)}" for place, each in kept.items()])
    them, there = pronoun(*things), in_its_room(target)
    wordings = (
        f"fetch {sourced}, and put {them} on {there}",
        f"get {sourced}, and leave {them} on {there}",
        f"take {sourced}, and set {them} down on {the(target)}",
        f"bring {the(*things)} over, and put {them} on {there}",
        f"put {the(*things)} on {there}",
    )
    draft.say(*wordings[-2:] if values["starts_in_hand"] else wordings)
    draft.close_doors()
    return draft.task(("", "", "I'm busy at the moment.", "I can't get up right now."))


def tidy(values: Values, rng: StableRandom) -> Task | None:
    draft = Draft(values, rng)
    home, shut_away = draft.home, min(values["shut_away"], values["things"])
    cabinets = _some(draft, CABINETS, shut_away)
    kept: dict[str, list[str]] = {}
    for place in rng.shuffled(cabinets + _some(draft, SHELVES, values["things"] - shut_away)):
        thing = home.unused(pieces()[place].keeps)
        wrong_places = _some(draft, [other for other in SURFACES if other != place], 1)
        if not thing or not wrong_places:
            return None
        draft.take(thing, *wrong_places)
        draft.deliver(thing, place)
        kept.setdefault(place, []).append(thing)
    moves = [f"{the(*things)} {at(place)}" for place, things in kept.items()]
    for start in range(0, len(moves), 3):
        some = listed(moves[start : start + 3])
        draft.say(f"put {some}", f"place {some}", f"go and put {some}")
    if cabinets := list(dict.fromkeys(cabinets)):
        for cabinet in cabinets:
            draft.require(cabinet, "CLOSED")
        shut = the(*cabinets)
        draft.say(
            f"close {shut} afterwards",
            f"leave {shut} closed when you're done",
            f"shut {shut} again",
        )
    if devices := list(dict.fromkeys(_some(draft, DEVICES, values["left_on"]))):
        for device in devices:
            home.set_state(device, "ON")
            draft.walk_to(device)
            draft.require(device, "OFF")
        draft.say(f"turn off {the(*devices)}", f"turn {the(*devices)} off")
    draft.close_doors()
    return draft.task(("", "The place is a mess.", "Guests are coming.", "It's time to tidy up."))


def cook(values: Values, rng: StableRandom) -> Task | None:
    draft = Draft(values, rng, ["kitchen"])
    home, cooker, foods = draft.home, rng.choice(("oven", "microwave")), []
    home.set_state(cooker, "OPEN")
    for number in range(values["ingredients"]):
        store = rng.choice(("fridge", "fridge", "pantry"))
        if not (food := home.unused(INGREDIENTS[store])):
            return None
        draft.take(food, store if number < values["shut_in"] else "kitchen_table")
        foods.append(food)
    if cut := foods[: values["to_cut"]]:
        draft.take("knife", rng.choice(("kitchen_counter", "kitchen_table", "cupboard")))
        for food in cut:
            draft.require(food, "CUT")
        draft.say(f"cut {the(*cut)}", f"cut up {the(*cut)}", f"slice {the(*cut)} with the knife")
    for food in foods:
        draft.deliver(food, cooker)
    draft.steps += 1  # to close it
    draft.require(cooker, "ON")
    load, there = the(*foods), the(cooker)
    draft.say(
        f"put {load} in {there}, and turn {there} on",
        f"place {load} in {there}, then start {there}",
        f"switch on {there} with {load} inside",
    )
    if values["has_drink"]:
        drink, glass = rng.choice(DRINKS), rng.choice(GLASSES)
        draft.take(drink, "fridge")
        [table] = _some(draft, TABLES, 1)
        home.put(glass, table)
        draft.walk_to(table)
        draft.require(drink, "INSIDE", glass)
        draft.steps += 1 + PUT_DOWN_STEPS  # the carton takes up a hand, and the cooker has to wait
        draft.say(f"pour {the(drink)} into {the(glass)}", f"fill {the(glass)} with {drink}")
    draft.close_doors()
    return draft.task(("", "I'm hungry.", "It's nearly dinner time.", "Let's make lunch."))


def clean(values: Values, rng: StableRandom) -> Task | None:
    is_dusty = values["surfaces"] > 0
    rooms = ["kitchen"] * (values["dishes"] > 0) + ["living_room"] * is_dusty
    if not rooms:
        return None
    draft = Draft(values, rng, rooms)
    home, dishes = draft.home, []
    if surfaces := list(dict.fromkeys(_some(draft, DUSTY, values["surfaces"]))):
        stores = [place for place in CABINETS if place not in ("fridge", "pantry", *DUSTY)]
        [place] = _some(draft, stores if values["is_cloth_shut_in"] else SHELVES, 1)
        draft.take(rng.choice(("sponge", "rag")), place)
        for surface in surfaces:
            home.set_state(surface, "DIRTY")
            draft.walk_to(surface)
            draft.require(surface, "CLEAN")
        dusty = the(*surfaces)
        draft.say(f"wipe {dusty} clean", f"wipe down {dusty}", f"clean {dusty}")
    for _ in range(values["dishes"]):
        if not (dish := home.unused(pieces()["cupboard"].keeps)):
            return None
        home.set_state(dish, "DIRTY")
        draft.take(dish, "kitchen_table")
        draft.walk_to("faucet")
        draft.require(dish, "CLEAN")
        home.set_state("cupboard", "OPEN")
        draft.deliver(dish, "cupboard")
        dishes.append(dish)
    if dishes:
        draft.steps += 1  # to run the water
        dirty, them = the(*dishes), pronoun(*dishes)
        draft.say(
            f"wash {dirty}, and put {them} in the cupboard",
            f"clean {dirty}, and put {them} away in the cupboard",
            f"wash {dirty} at the sink, then store {them} in the cupboard",
        )
    draft.close_doors()
    return draft.task(("", "It's cleaning day.", "The party is over.", "There is cleaning to do."))


def search(values: Values, rng: StableRandom) -> Task | None:
    count, rooms = max(values["hiding_places"], values["things"]), rng.shuffled(ROOMS)
    capacities = accumulate(sum(pieces()[p].room == room for p in HIDING_PLACES) for room in rooms)
    draft = Draft(values, rng, rooms[: 1 + sum(capacity < count for capacity in capacities)])
    home, start, things = draft.home, draft.home.rooms[0], []
    places = rng.shuffled(home.available(HIDING_PLACES))[:count]
    target = rng.choice([place for place in SURFACES if pieces()[place].room == start])
    for place in places[: values["things"]]:
        if not (thing := home.unused(pieces()[place].keeps)):
            return None
        draft.take(thing, place)
        draft.deliver(thing, target)
        draft.steps += 2 * (pieces()[place].room != start)  # only a room is seen from another
        things.append(thing)
    for place in places:
        home.furnish(place)
    doors = draft.close_doors()
    draft.steps += doors  # each is seen only from its own rooms
    # The unluckiest search opens everything, and carries what it finds back in pairs.
    looking = len(home.doors) + 3 * len(home.closed_doors) + 2 * len(places)
    carrying = 2 * len(things) + 3 * ((len(things) + 1) // 2) - 1
    draft.steps = max(draft.steps, looking + carrying)
    lost, them, there = the(*things), pronoun(*things), in_its_room(target)
    draft.say(
        f"find {lost}, and put {them} on {there}",
        f"look for {lost}, and leave {them} on {there}",
        f"search the apartment for {lost}, and set {them} down on {there}",
        f"track down {lost}, and place {them} on {there}",
    )
    openings = "", "I can never find anything.", "I forget where I put things."
    return draft.task(openings, hides=True, left_out=(*HIDING_PLACES, *APPLIANCES))


def chains(values: Values, rng: StableRandom) -> Task | None:
    loaded = rng.shuffled(APPLIANCES)[: values["appliances"]]
    devices = rng.shuffled(DEVICES[:3])[: max(values["devices"], not loaded)]
    draft = Draft(values, rng, [pieces()[name].room for name in loaded + devices])
    home = draft.home
    for appliance in loaded:
        if not (thing := home.unused(pieces()[appliance].keeps)):
            return None
        draft.take(
            thing, *_some(draft, FOR_LAUNDRY if appliance == "washing_machine" else TABLES, 1)
        )
        draft.deliver(thing, appliance)
        draft.steps += home.is_closed(appliance)  # to close it again
        load, there = the(thing), the(appliance)
        draft.say(
            f"put {load} in {there}, and switch {there} on",
            f"start {there} with {load} in it",
            f"load {load} into {there}, and get {there} running",
        )
    if devices:
        draft.say(f"switch on {the(*devices)}", f"turn {the(*devices)} on")
    for number, machine in enumerate(loaded + devices):
        draft.walk_to(machine)
        draft.require(machine, "ON")
        if number < values["unplugged"]:
            home.set_state(machine, "PLUGGED_OUT")
            draft.steps += 1
    for _ in range(values["full_hands"]):
        home.put(home.unused(HANDFULS) or "", AGENT_CLASS)
        draft.steps += PUT_DOWN_STEPS
    if draft.close_doors() < min(values["closed_doors"], len(home.doors), 1):
        return None  # no door is in the way
    return draft.task(("", "", "I have to go out.", "There's work to do."))
