"""A small flat for the household's tests: a kitchen and a bedroom with a door between them."""

from itertools import product
from random import Random

from tiltyard.worlds.household._graph import graph_from_json
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import VERBS, Act

# Properties, then states after a bar, then edges after another.
_THINGS = {
    "kitchen": "",
    "bedroom": "",
    "character": "||INSIDE kitchen",
    "door": "CAN_OPEN|OPEN|INSIDE bedroom,BETWEEN kitchen,BETWEEN bedroom",
    "table": "SURFACES||INSIDE kitchen,CLOSE fridge",
    "fridge": "CAN_OPEN CONTAINERS HAS_PLUG|CLOSED PLUGGED_IN|INSIDE kitchen,CLOSE oven",
    "oven": "CAN_OPEN CONTAINERS HAS_SWITCH HAS_PLUG|CLOSED OFF PLUGGED_OUT|"
    "INSIDE kitchen,CLOSE bed",
    "milk": "GRABBABLE DRINKABLE POURABLE||INSIDE kitchen,INSIDE fridge,CLOSE fridge",
    "plate": "GRABBABLE MOVABLE SURFACES RECIPIENT|DIRTY|INSIDE kitchen,ON table",
    "apple": "GRABBABLE EATABLE CUTTABLE||INSIDE kitchen,ON plate,CLOSE plate",
    "knife": "GRABBABLE||INSIDE kitchen,ON table",
    "chair": "SITTABLE MOVABLE||INSIDE kitchen,CLOSE table",
    "bed": "SITTABLE LIEABLE SURFACES||INSIDE bedroom,FACING television",
    "hat": "GRABBABLE CLOTHES||INSIDE bedroom,ON bed",
    "novel": "GRABBABLE READABLE||INSIDE bedroom,ON bed",
    "television": "HAS_SWITCH LOOKABLE|OFF|INSIDE bedroom",
    "child": "PERSON||INSIDE bedroom",
}
ID = {name: number for number, name in enumerate(_THINGS, 1)}


def flat_json(**states):
    """Return the graph as data, with the states of some things replaced."""
    nodes, edges = [], []
    for name, facts in _THINGS.items():
        properties, own, relations = (facts or "||").split("|")
        node = {"id": ID[name], "class_name": name, "category": "Props" if facts else "Rooms"}
        nodes.append(
            node | {"properties": properties.split(), "states": states.get(name, own).split()}
        )
        for relation, target in map(str.split, filter(None, relations.split(","))):
            for start, end in [(name, target), (target, name)][: 1 + (relation == "CLOSE")]:
                edges.append({"from_id": ID[start], "relation_type": relation, "to_id": ID[end]})
    return {"nodes": nodes, "edges": edges}


def flat(**states):
    return graph_from_json(flat_json(**states))


def acts(text):
    """Read `walk table, grab plate`."""
    steps = map(str.split, text.split(","))
    return [Act(verb.upper(), tuple(ID[name] for name in names)) for verb, *names in steps]


def wander(dialect, seed, steps=25):
    """Yield a scene after each random possible step. Each verb is as likely as another."""
    scene, random = SceneState(flat(door="CLOSED"), dialect), Random(seed)
    while len(scene.history) < steps:
        verb = random.choice(list(VERBS.values()))
        nodes = random.sample(list(ID.values()), len(ID))
        arguments = product(*[scene.held(), nodes][2 - verb.arity :])
        if any(scene.step(Act(verb.name, ids)) is None for ids in arguments):
            yield scene
