"""The tools, the verbs that they stand for, and the steps that a call takes."""

from collections.abc import Collection, Sequence

from tiltyard.core._text import BadCallError, Schema, Tool, ToolCall
from tiltyard.worlds.household._clauses import Test
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._text.names import the
from tiltyard.worlds.household._verbs import VERBS, Act

HOME, GOAL = "home", "goal"  # what `describe` takes besides names
MAX_APPROACH_STEPS = 3  # a find, a walk and a turn

# Each verb in words, with a place for each argument.
_PHRASES = {name: name.lower() + " {}" * verb.arity for name, verb in VERBS.items()} | {
    "WALK": "walk to {}",
    "RUN": "run to {}",
    "TURNTO": "turn to {}",
    "LOOKAT": "look at {}",
    "POINTAT": "point at {}",
    "SIT": "sit on {}",
    "LIE": "lie on {}",
    "STANDUP": "stand up",
    "WAKEUP": "wake up",
    "PUTBACK": "put {} on {}",
    "PUTIN": "put {} in {}",
    "PUTOBJBACK": "put back {}",
    "PUTON": "wear {}",
    "PUTOFF": "take off {}",
    "POUR": "pour {} into {}",
    "SWITCHON": "switch on {}",
    "SWITCHOFF": "switch off {}",
    "PLUGIN": "plug in {}",
    "PLUGOUT": "unplug {}",
    "TYPE": "type on {}",
}
# The verbs that have a tool: its name, its fixed arguments, and those that name things.
_OWN_TOOLS: dict[str, tuple[str, dict[str, str], tuple[str, ...]]] = {
    "WALK": ("walk", {}, ("to",)),
    "GRAB": ("grab", {}, ("thing",)),
    "PUTBACK": ("put", {"where": "on"}, ("thing", "place")),
    "PUTIN": ("put", {"where": "in"}, ("thing", "place")),
    "POUR": ("pour", {}, ("thing", "into")),
    "OPEN": ("open", {}, ("thing",)),
    "CLOSE": ("shut", {}, ("thing",)),
    "SWITCHON": ("switch", {"to": "on"}, ("thing",)),
    "SWITCHOFF": ("switch", {"to": "off"}, ("thing",)),
}
_OTHER_VERBS = {
    verb: phrase.removesuffix(" {}").replace(" ", "_")
    for verb, phrase in _PHRASES.items()
    if verb not in _OWN_TOOLS
}
_CALLS = _OWN_TOOLS | {
    verb: ("do", {"verb": word}, ("thing",) * VERBS[verb].arity)
    for verb, word in _OTHER_VERBS.items()
}
_APPROACHES = {
    **dict.fromkeys((Test.NEAR, Test.OPERABLE, Test.SAME_ROOM, Test.IN_ROOM), "WALK"),
    **dict.fromkeys((Test.FACES, Test.IN_VIEW), "TURNTO"),
    Test.SEEN: "FIND",
}


def _text(description: str, **more: object) -> Schema:
    return {"type": "string", "description": description, "maxLength": 200, **more}


def _choice(description: str, words: Sequence[str]) -> Schema:
    return {"type": "string", "description": description, "enum": list(words)}


_THING, _HELD = _text("Its name."), _text("The name of what you hold.")
TOOLS = (
    Tool("walk", "Walk to a room or a thing.", {"to": _THING}),
    Tool("grab", "Pick a thing up.", {"thing": _THING}),
    Tool(
        "put",
        "Put a thing that you hold on or in another.",
        {"thing": _HELD, "where": _choice("On top, or inside.", ("on", "in")), "place": _THING},
    ),
    Tool("pour", "Pour from what you hold.", {"thing": _HELD, "into": _THING}),
    Tool("open", "Open a door or a container.", {"thing": _THING}),
    Tool("shut", "Close a door or a container.", {"thing": _THING}),
    Tool(
        "switch",
        "Switch a device or a faucet on or off.",
        {"thing": _THING, "to": _choice("Its new state.", ("on", "off"))},
    ),
    Tool(
        "do",
        "Do anything else, such as cut, wash, wipe, plug_in or drop.",
        {
            "verb": _choice("What to do.", list(_OTHER_VERBS.values())),
            "thing": _text("Its name. None for sleep, wake_up and stand_up.", default=""),
        },
    ),
    Tool(
        "describe",
        "Say where things are and what is on or in them, as far as you know. It takes no step.",
        {
            "things": _text(f'Things or rooms, with commas; or "{HOME}", or "{GOAL}".'),
            "page": {
                "type": "integer",
                "description": "For long answers.",
                "minimum": 1,
                "maximum": 1000,
                "default": 1,
            },
        },
    ),
)


def phrase(verb: str, names: Sequence[str]) -> str:
    return _PHRASES[verb].format(*map(the, names))


def call_for(verb: str, names: Sequence[str]) -> ToolCall:
    tool, fixed, keys = _CALLS[verb]
    given = fixed | dict(zip(keys, names, strict=True))
    order = next(each.arguments for each in TOOLS if each.name == tool)
    return ToolCall(tool, {key: given[key] for key in order if key in given})


def meaning_of(call: ToolCall) -> tuple[str, list[str]]:
    """Return the verb of any call but `describe`, and the names that it is given."""
    verb, keys = next(
        (verb, keys)
        for verb, (tool, fixed, keys) in _CALLS.items()
        if tool == call.name and fixed.items() <= call.arguments.items()
    )
    if missing := [key for key in keys if not call.arguments[key].strip()]:
        raise BadCallError(f"Give a name as `{missing[0]}`.")
    return verb, [call.arguments[key] for key in keys]


def approach_and_take(
    scene: SceneState, act: Act, known: Collection[int]
) -> tuple[Act, Violation] | None:
    """Take a step, after going or turning to its thing if need be. Return the step that fails."""
    for _ in range(MAX_APPROACH_STEPS):
        violation = scene.attempt(act)
        if violation is None:
            return None
        verb = _APPROACHES.get(violation.condition.test) if violation.node in known else None
        if verb is None or (approach := Act(verb, (violation.node,))) in scene.history:
            return act, violation
        if barred := scene.attempt(approach):
            return approach, barred
    violation = scene.attempt(act)
    return (act, violation) if violation else None
