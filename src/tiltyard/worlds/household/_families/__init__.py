"""The household's families: fresh apartments under `strict`, each with an instruction in English.

A task's step limit is the length of a plain plan, counted while it is built, and `spare_steps`.
"""

from tiltyard.core._family import Family
from tiltyard.worlds.household._families import builders

_SPARE_STEPS = (36, 14, 11, 9, 8, 5, 3, 2, 1, 1)
_STARTS_IN_HAND = ([False, True],) + (False,) * 9  # a first lesson that random moves can pass

FAMILIES = (
    Family(
        name="household:fetch",
        skill="fetching",
        summary="Bring things from shelves and closed containers to one place.",
        schedule={
            "things": (1, 1, 2, 2, 3, 3, 4, 4, 5, 6),
            "shut_in": (0, 1, 1, 2, 2, 2, 3, 3, 4, 5),
            "starts_in_hand": _STARTS_IN_HAND,
            "rooms": ([1, 2], 2, 2, 3, 3, 3, 4, 4, 4, 4),
            "closed_doors": (0, 0, 0, 0, [0, 1], 1, 1, 2, 2, 3),
            "spare_steps": _SPARE_STEPS,
        },
        build=builders.fetch,
        needs=("grabbing", "opening"),
    ),
    Family(
        name="household:tidy",
        skill="tidying",
        summary="Put each thing where it belongs, shut it away, and turn off what was left on.",
        schedule={
            "things": (1, 2, 2, 2, 3, 3, 4, 4, 5, 5),
            "shut_away": (0, 0, 1, 1, 1, 2, 2, 2, 3, 3),
            "left_on": (0, 0, 0, 1, [0, 1], 1, 1, 2, 1, 2),
            "starts_in_hand": _STARTS_IN_HAND,
            "rooms": ([1, 2], 2, 2, 3, 3, 3, 4, 4, 4, 4),
            "closed_doors": (0, 0, 0, 0, [0, 1], [0, 1], 1, 2, 2, 3),
            "spare_steps": _SPARE_STEPS,
        },
        build=builders.tidy,
        needs=("grabbing",),
    ),
    Family(
        name="household:cook",
        skill="cooking",
        summary="Cut ingredients, cook them in the oven or the microwave, and pour a drink.",
        schedule={
            "ingredients": (1, 1, 1, 2, 2, 3, 3, 4, 4, 5),
            "to_cut": (0, 1, 1, 1, 2, 2, 3, 3, 4, 5),
            "shut_in": (0, 0, 1, 1, 2, 3, 3, 4, 4, 5),
            "has_drink": (False,) * 6 + ([False, True],) + (True,) * 3,
            "starts_in_hand": _STARTS_IN_HAND,
            "rooms": (1, [1, 2], 2, 2, 3, 3, 3, 4, 4, 4),
            "closed_doors": (0, 0, 0, 0, [0, 1], 1, 1, 2, 2, 3),
            "spare_steps": _SPARE_STEPS,
        },
        build=builders.cook,
        needs=("the knives", "switching on"),
    ),
    Family(
        name="household:clean",
        skill="cleaning",
        summary="Find a cloth and wipe furniture; wash dishes and put them away.",
        schedule={
            "surfaces": (1, 2, 3, 1, 2, 2, 3, 3, 3, 4),
            "dishes": (0, 0, 0, 1, 1, 2, 2, 3, 4, 4),
            "is_cloth_shut_in": (False, False, True, [False, True]) + (True,) * 6,
            "starts_in_hand": _STARTS_IN_HAND,
            "rooms": ([1, 2], 2, 2, 3, 3, 3, 4, 4, 4, 4),
            "closed_doors": (0, 0, 0, 0, [0, 1], 1, 1, 2, 2, 3),
            "spare_steps": _SPARE_STEPS,
        },
        build=builders.clean,
        needs=("the cloths",),
    ),
    Family(
        name="household:search",
        skill="search",
        summary="Find things that are out of sight in closed containers, and bring them back.",
        schedule={
            "things": (1, 1, 2, 2, 3, 4, 5, 6, 7, 8),
            "hiding_places": (1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
            "rooms": (1, 2, 2, 3, 3, 3, 4, 4, 4, 4),
            "closed_doors": (0, 0, 0, 0, [0, 1], 1, 1, 2, 2, 3),
            "spare_steps": _SPARE_STEPS,
        },
        build=builders.search,
        needs=("opening",),
    ),
    Family(
        name="household:chains",
        skill="long chains",
        summary="Load and start appliances, despite closed doors, loose plugs and full hands.",
        schedule={
            "appliances": (0, 0, 1, 1, 1, 2, 2, 3, 4, 4),
            "devices": (1, 1, 0, 0, 1, 0, 1, 1, 1, 2),
            "unplugged": ([0, 1], 1, 1, 1, [1, 2], 2, 3, 3, 4, 5),
            "full_hands": (0, 0, [0, 1], 2, 2, 2, 2, 2, 2, 2),
            "rooms": ([1, 2], 2, 2, 3, 3, 3, 4, 4, 4, 4),
            "closed_doors": (0, 1, 1, 1, 1, 2, 2, 3, 3, 3),
            "spare_steps": (36, 14, 11, 9, 7, 4, 2, 1, 1, 0),  # its count has a few to spare
        },
        build=builders.chains,
        needs=("opening", "plugging in"),
    ),
)
