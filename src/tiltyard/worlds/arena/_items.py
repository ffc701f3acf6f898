"""The catalogue: every item that a config can name."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import Tag

Triple: TypeAlias = tuple[float, float, float]

RANDOM = -1.0
RANDOM_TRIPLE: Triple = (RANDOM, RANDOM, RANDOM)


@dataclass(frozen=True)
class ItemKind:
    role: int
    shape: int
    tag: Tag
    smallest: Triple
    largest: Triple
    colour: Triple = RANDOM_TRIPLE
    takes_colour: bool = True
    is_transparent: bool = False
    mass: float = 0.0
    # Goals.
    sign: float = 0.0  # the reward is this times the diameter, or the changing value
    count_rule: int = const.NO_GOALS
    is_counted: bool = False  # among ALL_GOOD_GOALS
    bounces: bool = False
    change: int = const.STEADY
    values: tuple[float, float] = (0.0, 0.0)  # initial and final, unless the config gives them
    # Spawners.
    spawn_every_s: float = 0.0

    @property
    def has_fixed_size(self) -> bool:
        return self.smallest == self.largest


def _cube(side: float) -> Triple:
    return (side, side, side)


def _glass(kind: ItemKind) -> ItemKind:
    return replace(kind, colour=(170, 235, 235), takes_colour=False, is_transparent=True)


def _goal(tag: Tag, colour: Triple, sign: float, count_rule: int = const.NO_GOALS) -> ItemKind:
    ball = ItemKind(const.GOAL, const.SPHERE, tag, _cube(0.5), _cube(5), colour, mass=1)
    return replace(ball, sign=sign, count_rule=count_rule, is_counted=sign > 0)


def _changing(look: ItemKind, change: int, values: tuple[float, float], largest: float) -> ItemKind:
    sized = replace(look, smallest=_cube(0), largest=_cube(largest))
    return replace(sized, change=change, values=values, count_rule=const.ONE_GOAL, is_counted=False)


def _block(shape: int, smallest: Triple, largest: Triple, colour: Triple, mass: float) -> ItemKind:
    return ItemKind(const.BLOCK, shape, Tag.MOVABLE, smallest, largest, colour, mass=mass)


def _zone(role: int, tag: Tag, colour: Triple, widest: float) -> ItemKind:
    zone = ItemKind(role, const.BOX, tag, (1, 0.5, 1), (widest, 10, widest), colour)
    return replace(zone, takes_colour=False, is_transparent=True)


def _fixture(shape: int, tag: Tag, size: Triple, colour: Triple, every_s: float = 0) -> ItemKind:
    return ItemKind(const.FIXTURE, shape, tag, size, size, colour, spawn_every_s=every_s)


_AGENT = ItemKind(const.PLAYER, const.SPHERE, Tag.ARENA, _cube(1), _cube(1), (0, 114, 178))
_WALL = ItemKind(const.SOLID, const.BOX, Tag.IMMOVABLE, _cube(0.1), (40, 10, 40))
_TUNNEL = ItemKind(const.FIXTURE, const.ARCH, Tag.IMMOVABLE, _cube(2.5), _cube(10))
_LIGHT_BLOCK = _block(const.BOX, _cube(0.5), _cube(10), (205, 165, 110), mass=220)
_HOLLOW_BOX = _block(const.OPEN_BOX, _cube(0.5), _cube(5), (170, 130, 90), mass=500)
_TOOL = _block(const.L_SHAPE, (1, 0.3, 3), (5, 2, 20), (150, 140, 125), mass=180)
_DISPENSER = _fixture(const.BOX, Tag.GOAL_SPAWNER, (1.67, 4.46, 1.67), (90, 90, 170), 1.5)
_BUTTON = _fixture(const.BOX, Tag.PILLAR_BUTTON, _cube(1.3), (40, 90, 220))
_GOOD = _goal(Tag.GOOD_GOAL, (60, 190, 70), 1)
_MULTI = _goal(Tag.GOOD_GOAL_MULTI, (240, 200, 30), 1, const.ALL_GOOD_GOALS)
_BAD = _goal(Tag.BAD_GOAL, (220, 45, 45), -1)
_DECOY = _goal(Tag.DECOY_GOAL, _cube(140), 0)
_DECAY = _changing(replace(_MULTI, colour=(150, 70, 190)), const.CHANGES_VALUE, (2.5, 0.5), 5)
_RIPEN = replace(_DECAY, values=(0.5, 2.5))

KINDS: dict[str, ItemKind] = {
    "Agent": replace(_AGENT, mass=100),
    "Wall": _WALL,
    "WallTransparent": _glass(_WALL),
    "Ramp": ItemKind(const.SOLID, const.WEDGE, Tag.IMMOVABLE, (0.5, 0.1, 0.5), (40, 10, 40)),
    "CylinderTunnel": _TUNNEL,
    "CylinderTunnelTransparent": _glass(_TUNNEL),
    "LightBlock": _LIGHT_BLOCK,
    "HeavyBlock": replace(_LIGHT_BLOCK, mass=420, colour=(140, 100, 60)),
    "LBlock": _TOOL,
    "JBlock": replace(_TOOL, shape=const.J_SHAPE),
    "UBlock": replace(_TOOL, shape=const.U_SHAPE),
    "HollowBox": replace(_HOLLOW_BOX, tag=Tag.HOLLOW_BOX),
    "GoodGoal": _GOOD,
    "GoodGoalMulti": _MULTI,
    "BadGoal": _BAD,
    "BadGoalMulti": _goal(Tag.BAD_GOAL_MULTI, (235, 95, 60), -1, const.ALL_BAD_MULTIS),
    "DecoyGoal": _DECOY,
    "DecoyGoalMulti": replace(_DECOY, count_rule=const.ONE_GOAL),
    "GoodGoalBounce": replace(_GOOD, bounces=True),
    "GoodGoalMultiBounce": replace(_MULTI, bounces=True),
    "BadGoalBounce": replace(_BAD, bounces=True),
    "DecoyGoalBounce": replace(_DECOY, bounces=True, tag=Tag.DECOY_GOAL_BOUNCE),
    "DecayGoal": _DECAY,
    "DecayGoalEpEnding": _DECAY,  # the suffix changes nothing in Unity 4.3.1
    "RipenGoal": _RIPEN,
    "RipenGoalEpEnding": _RIPEN,
    "GrowGoal": _changing(_GOOD, const.CHANGES_SIZE, (0.5, 2.5), 8),
    "ShrinkGoal": _changing(_GOOD, const.CHANGES_SIZE, (2.5, 0.5), 8),
    "DeathZone": _zone(const.DEATH_ZONE, Tag.DEATH_ZONE, (225, 30, 30), 40),
    "HotZone": _zone(const.HOT_ZONE, Tag.HOT_ZONE, (255, 140, 0), 40),
    "DataZone": _zone(const.DATA_ZONE, Tag.DATA_ZONE, (90, 170, 230), 30),
    "SpawnerTree": _fixture(const.TREE, Tag.GOAL_SPAWNER, (5.19, 5.95, 5.02), (50, 120, 60), 4),
    "SpawnerDispenserTall": _DISPENSER,
    "SpawnerContainerShort": _fixture(const.BOX, Tag.GOAL_SPAWNER, _cube(1.67), (90, 90, 170), 1.5),
    "SpawnerButton": replace(_BUTTON, role=const.SOLID),
    "SignBoard": _fixture(const.BOX, Tag.SIGN, (0.1, 2, 3), _cube(235)),
}

OLDER_NAMES = {
    "Cardbox1": "LightBlock",
    "Cardbox2": "HeavyBlock",
    "LObject": "LBlock",
    "LObject2": "JBlock",
    "UObject": "UBlock",
    "AntiDecayGoal": "RipenGoal",
    "SpawnerDispenser": "SpawnerDispenserTall",
    "SpawnerContainer": "SpawnerContainerShort",
    "Pillar-Button": "SpawnerButton",
    "SignPosterboard": "SignBoard",
}
KINDS |= {older: KINDS[newer] for older, newer in OLDER_NAMES.items()}

# Names that Animal-AI's docs give or suggest but Unity lacks, and the nearest that it has.
MISSING_NAMES = {
    "BadGoalMultiBounce": "BadGoalBounce or BadGoalMulti",
    "DecayGoalBounce": "DecayGoal or GoodGoalBounce",
    "AntiDecayGoalEpEnding": "RipenGoalEpEnding",
}
