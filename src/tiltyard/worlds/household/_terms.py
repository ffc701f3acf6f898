"""The words of a scene graph, in VirtualHome's spelling, and the world's options."""

from typing import NamedTuple

from tiltyard.core._options import Choice, Number, Option, Switch

DIALECTS = ("v1", "v2", "strict")

_STATE_PAIRS = (
    ("OPEN", "CLOSED"),
    ("ON", "OFF"),
    ("CLEAN", "DIRTY"),
    ("PLUGGED_IN", "PLUGGED_OUT"),
)
STATES = (*(state for pair in _STATE_PAIRS for state in pair), "SITTING", "LYING")
OPPOSITE = {a: b for pair in _STATE_PAIRS for a, b in (pair, pair[::-1])}

# Newer graphs have SITTING edges, which no rule reads.
RELATIONS = ("ON", "INSIDE", "BETWEEN", "CLOSE", "FACING", "HOLDS_RH", "HOLDS_LH", "SITTING")

PROPERTIES = (
    *("BODY_PART", "CAN_OPEN", "CLOTHES", "CONTAINERS", "COVER_OBJECT", "CREAM", "CUTTABLE"),
    *("DRINKABLE", "EATABLE", "GRABBABLE", "HANGABLE", "HAS_PAPER", "HAS_PLUG", "HAS_SWITCH"),
    *("LIEABLE", "LOOKABLE", "MOVABLE", "PERSON", "POURABLE", "READABLE", "RECIPIENT"),
    *("SITTABLE", "SURFACES"),
)

HANDS = ("HOLDS_RH", "HOLDS_LH")
MAX_NODES = 4096

ROOM_CATEGORY = "Rooms"
AGENT_CLASS = "character"
PASSAGE_CLASSES = ("door", "doorjamb")
STRUCTURE_CLASSES = ("floor", "wall", "ceiling", "doorjamb")

# How many nodes may be ON a seat. Any other class takes one, even `love_seat` and `piano_bench`.
SIT_CAPACITY = {"couch": 4, "sofa": 4, "bed": 4, "loveseat": 2, "pianobench": 2, "bench": 2}
LIE_CAPACITY = {"bed": 3, "couch": 2, "sofa": 2, "loveseat": 2, "bathtub": 2}


def class_spelling(text: str) -> str:
    """Return a class name as graphs spell it: `Washing Machine` is `washing_machine`."""
    return "_".join(text.lower().split())


CAMERA_MODES = ("normal", "seg_inst", "seg_class", "depth")
DIALECT, MAX_STEPS = Choice(None, DIALECTS), Number(None, 1, 100_000)  # None: as the task says

OPTIONS: dict[str, Option] = {
    "dialect": DIALECT,
    "max_steps": MAX_STEPS,
    "actions": Choice("numbers", ("numbers", "text")),
    "view": Choice("full", ("full", "compact")),
    "text": Switch(True),
    "hide_other_rooms": Switch(False),
    "hide_enclosed": Switch(False),
    "forbid": Choice(None, ("grab", "open", "plugin", "switchon")),
    "max_nodes": Number(512, 1, MAX_NODES),
    "camera": Switch(False),
    "camera_mode": Choice("normal", CAMERA_MODES),
    "resolution": Number(128, 4, 1024),
}


class Hiding(NamedTuple):
    """What is out of the agent's sight. Each field is both an option and a key of a task."""

    hide_enclosed: bool = False
    hide_other_rooms: bool = False
