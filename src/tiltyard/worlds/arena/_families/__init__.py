"""The arena's families, after the paradigms of the Animal-AI testbed."""

from tiltyard.worlds.arena._families.choices import NUMEROSITY, PERMANENCE
from tiltyard.worlds.arena._families.delayed_reward import DELAYED_REWARD
from tiltyard.worlds.arena._families.detour import DETOUR
from tiltyard.worlds.arena._families.forage import FORAGE
from tiltyard.worlds.arena._families.maze import MAZE
from tiltyard.worlds.arena._families.ramps import RAMPS
from tiltyard.worlds.arena._families.tools import TOOLS

FAMILIES = (FORAGE, DETOUR, MAZE, RAMPS, TOOLS, PERMANENCE, NUMEROSITY, DELAYED_REWARD)
