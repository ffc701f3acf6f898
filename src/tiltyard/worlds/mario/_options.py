"""The options of `--env`, and which physics each belongs to."""

from tiltyard.core._errors import InputError
from tiltyard.core._options import Choice, Number, Option, Switch
from tiltyard.core._world import Options

GAME, TILES = "game", "tiles"
MODES = ("small", "large", "fire")
ABILITIES = ("running", "jumping", "power_ups")
MAX_STEPS = 10_000_000

OPTIONS: dict[str, Option] = {
    "physics": Choice(GAME, (GAME, TILES)),
    "max_steps": Number(None, 1, MAX_STEPS),
    "view_radius": Number(12, 1, 64),
    "mode": Choice(MODES[0], MODES),
    "seconds": Number(200, 0, 100_000),
    **dict.fromkeys(ABILITIES, Switch(True)),
}
_OWNERS = {"view_radius": TILES} | dict.fromkeys(("mode", "seconds", "running", "power_ups"), GAME)


def allows(options: Options, ability: str) -> bool:
    """Runs that were stored before an ability could be taken away have no option for it."""
    return bool(options.get(ability, True))


def check_physics(options: Options) -> Options:
    """Refuse an option that the chosen physics would ignore."""
    for name, physics in _OWNERS.items():
        if options[name] != OPTIONS[name].default and options["physics"] != physics:
            raise InputError(
                f"{name} is an option of physics={physics}. Give that, or leave it out."
            )
    return options
