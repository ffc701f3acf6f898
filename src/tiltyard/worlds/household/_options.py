"""The environment's options."""

from tiltyard.core._options import Choice, Number, Option, Switch
from tiltyard.worlds.household._terms import DIALECTS, MAX_NODES

DIALECT, MAX_STEPS = Choice(None, DIALECTS), Number(None, 1, 100_000)  # None: as the task says

OPTIONS: dict[str, Option] = {
    "dialect": DIALECT,
    "max_steps": MAX_STEPS,
    "actions": Choice("numbers", ("numbers", "text")),
    "view": Choice("full", ("full", "compact")),
    "text": Switch(True),
    "hide_other_rooms": Switch(False),
    "hide_enclosed": Switch(False),
    "max_nodes": Number(512, 1, MAX_NODES),
}
