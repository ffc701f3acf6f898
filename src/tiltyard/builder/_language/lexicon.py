"""The words for directions, colours and numbers, as parts of regular expressions."""

from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SOUTH, UP, WEST
from tiltyard.worlds.voxel._grid import COLOURS

SIDEWAYS = {"north": NORTH, "east": EAST, "south": SOUTH, "west": WEST, "left": WEST, "right": EAST}
WAYS = SIDEWAYS | {"up": UP, "top": UP, "upper": UP, "down": DOWN, "bottom": DOWN, "lower": DOWN}

SIDE = f"(?:{'|'.join(SIDEWAYS)})"
WAY = f"(?:{'|'.join(WAYS)})"
COLOUR = f"(?:{'|'.join(COLOURS)})"
NUMBER = r"[1-9]\d{0,2}"
GRID = "(?:the )?(?:whole |entire )?(?:grid|ground|world|area)"
CELLS = "(?:block|space|square|cell|step|tile|unit|level)s?"
