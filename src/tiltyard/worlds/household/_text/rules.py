"""The rules, as a model is told them."""

from tiltyard.worlds.household._terms import Hiding

COMMON = (
    "You have a task to do in a home. Call things by their listed names. Each action takes "
    "a step, and one more if you must first walk to its thing, which you do unasked. One step "
    "walks to any room. A call that fails takes no step. You pass as soon as the whole goal is met."
    " You have two hands. Grabbing, opening, plugging in and cutting need a free one, so put or "
    "drop something if both are full. Open a container to take things out or put them in."
)
_DOORS = "A closed door bars the way until you open it."
_LOOSE = (
    "A device must be plugged in to start, and off to open. Cutting needs a knife in hand, and "
    "wiping anything in hand. Washing makes a thing clean. Stand up before you walk."
)
BY_DIALECT = {
    "strict": (
        f"{_DOORS} An appliance starts only when shut and plugged in, and may not open while on. "
        "Cutting needs a knife in hand, and wiping a rag, sponge or towel. To wash a thing, hold "
        "it at a faucet that is on. Things must fit where you put them. Stand up before you walk."
    ),
    "v1": f"{_DOORS} Using a thing for the first time takes a step to find it. {_LOOSE}",
    "v2": f"Doors never bar the way. {_LOOSE}",
}
BY_HIDING = {
    Hiding(False, False): (
        "You know the home well: you can use things that are out of sight, and `describe` tells "
        "where they are."
    ),
    Hiding(True, False): (
        "`describe` tells what is in other rooms, but to learn what a closed thing holds, open it."
    ),
    Hiding(False, True): (
        "You can use and `describe` only the things of the room that you are in, even those that "
        "are shut away. Walk to other rooms to search them."
    ),
    Hiding(True, True): (
        "You can use and `describe` only what is in sight. To search, open closed things and walk "
        "to other rooms."
    ),
}
