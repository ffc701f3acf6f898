"""What the dialect `strict` knows about a thing from its class: size, kind, power and use.

The facts are in the catalogue's file. An unknown class keeps its own properties, fits anywhere
and is of every harmless kind.
"""

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tiltyard.worlds.household._catalogue import DATA, load_catalogue, read_data
from tiltyard.worlds.household._graph import Node

SIZES = ("tiny", "small", "handheld", "medium", "large", "bulky", "furniture")
KINDS = (
    *("food", "drink", "bread", "coffee", "dish", "metal", "laundry", "cleaner", "toiletry"),
    *("paper", "disc", "hanging", "living", "electric", "waste", "water", "other"),
    *("knife", "scissors", "cloth", "brush", "mop", "broom"),
)
_BITS = {word: 1 << number for number, word in enumerate((*SIZES, *KINDS))}
_CONSUMED = {"food": "EATABLE", "drink": "DRINKABLE"}  # whatever a graph says of other kinds


class Mask(IntEnum):
    """A thing's sets of sizes or kinds. Another thing suits one if its OWN set meets that."""

    OWN = 0
    FITS_IN = 1
    GOES_IN = 2
    FITS_ON = 3
    GOES_ON = 4
    POURS_IN = 5
    CUT_BY = 6
    WIPED_BY = 7
    SCRUBBED_BY = 8


class Knowledge(NamedTuple):
    class_name: str  # the catalogue's, if that knows it
    properties: frozenset[str]  # the node's, the class's, and its traits
    size: str | None
    kinds: frozenset[str]  # none if the class is unknown
    masks: tuple[int, ...]  # by `Mask`

    def accepts(self, mask: int, other: "Knowledge") -> bool:
        return bool(self.masks[mask] & other.masks[Mask.OWN])


def knowledge_of(node: Node) -> Knowledge:
    return _knowledge(node.class_name, node.properties)


class _Facts:
    """The catalogue's tables for `strict`, by each of its names."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.catalogue = load_catalogue()
        self.sizes, self.holds = self._one_each(data["sizes"]), self._one_each(data["holds"])
        self.kinds, self.traits, self.lacks = (
            {word: self._members(listed) for word, listed in data[key].items()}
            for key in ("kinds", "traits", "lacks")
        )
        self.takes, self.bears, self.receives = (
            {name: row["kinds"] for row in data[key] for name in self._members(row["classes"])}
            for key in ("takes", "bears", "receives")
        )
        names = self.catalogue.properties
        bare = {re.sub("^(food|clothes|instrument)_", "", name): name for name in names}
        alike = {other: name for name, others in data["alike"].items() for other in others.split()}
        spellings = bare | alike | {name: name for name in names}
        self._names = {_letters(spelling): name for spelling, name in spellings.items()}

    def name_for(self, class_name: str) -> str | None:
        """Match any spelling, a plural, or else the last word, as in `salad_bowl`."""
        for word in map(_letters, (class_name, class_name.rpartition("_")[2])):
            for spelling in word, word.removesuffix("s"), word.removesuffix("es"):
                if spelling in self._names:
                    return self._names[spelling]
        return None

    def _members(self, listed: str) -> set[str]:
        words, catalogue = set(listed.split()), self.catalogue
        return {
            name
            for name, category in catalogue.categories.items()
            if words & {name, catalogue.canonical(name), category}
            and f"-{catalogue.canonical(name)}" not in words
        }

    def _one_each(self, table: Mapping[str, str]) -> dict[str, str]:
        inherited = {name: key for key, listed in table.items() for name in self._members(listed)}
        return inherited | {name: key for key, listed in table.items() for name in listed.split()}


@cache
def _facts() -> _Facts:
    return _Facts(read_data(DATA / "catalogue.yaml"))


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name)


@lru_cache(maxsize=8192)
def _knowledge(class_name: str, own: frozenset[str]) -> Knowledge:
    facts = _facts()
    name = facts.name_for(class_name)
    if name is None:
        return _guess(class_name, own)

    def listed_in(table: Mapping[str, set[str]]) -> set[str]:
        return {word for word, names in table.items() if name in names}

    size, kinds = facts.sizes[name], listed_in(facts.kinds) or {"other"}
    has = {*own, *facts.catalogue.properties[name], *listed_in(facts.traits)}
    has -= listed_in(facts.lacks)
    has -= {needs for kind, needs in _CONSUMED.items() if kind not in kinds}
    has |= {"BULKY"} if SIZES.index(size) >= SIZES.index("large") else set()
    holds = facts.holds.get(name, size if "CONTAINERS" in own else None)
    has |= {"HOLDS_THINGS"} if holds else set()

    inside = _up_to(holds), _kinds(facts.takes.get(name, "any -living"))
    overhang = SIZES[min(SIZES.index(size) + 1, len(SIZES) - 1)]
    on_top = _up_to(overhang), _kinds(facts.bears.get(name, "any"))
    has_top = has & {"SURFACES", "SITTABLE", "LIEABLE", "FLAT", "TOP"} and "TAP" not in has
    poured = _kinds(facts.receives.get(name, "any") + " dish metal")
    canonical = facts.catalogue.canonical(name)
    places = *inside, *(on_top if has_top else inside), poured
    masks = _bits((size, *kinds)), *places, *_tools(canonical, has)
    return Knowledge(canonical, _completed(has), size, frozenset(kinds), masks)


def _guess(class_name: str, own: frozenset[str]) -> Knowledge:
    """Give an unknown class the benefit of the doubt, as far as its properties allow."""
    implied = {
        "HOLDS_THINGS": own & {"CONTAINERS", "RECIPIENT", "CAN_OPEN"},
        "TOP": "SURFACES" in own,
        "KEYS": "HAS_SWITCH" in own,
        "SCREEN": own >= {"HAS_SWITCH", "LOOKABLE"},
        "VESSEL": own >= {"GRABBABLE", "RECIPIENT"} and "DRINKABLE" not in own,
        "DRINKWARE": own >= {"GRABBABLE", "RECIPIENT"},
        "SPOUT": own >= {"GRABBABLE", "RECIPIENT"},
        "BULKY": "GRABBABLE" not in own,
    }
    has = {*own, *(trait for trait, is_implied in implied.items() if is_implied)}
    is_blade = any(word in class_name for word in ("knife", "cleaver", "cutter", "blade"))
    sizes, kinds = _bits(SIZES), _kinds("any")
    own_bits = sizes | (kinds if is_blade else _kinds("any -knife -scissors"))
    inside = sizes * ("HOLDS_THINGS" in has)
    masks = own_bits, inside, kinds, sizes, kinds, kinds, *_tools(class_name, has)
    return Knowledge(class_name, _completed(has), None, frozenset(), masks)


def _completed(has: set[str]) -> frozenset[str]:
    """Add the traits that follow from others."""
    is_substance = has & {"POURABLE", "DRINKABLE"} and "VESSEL" not in has
    implied = {
        "NEEDS_MAINS": "BATTERY" not in has,
        "WASHABLE": "KEEP_DRY" not in has,
        "WIPEABLE": not has >= {"KEEP_DRY", "EATABLE"} or "CAN_OPEN" in has,
        "SEALED": "CAN_OPEN" in has and "SPOUT" not in has,
        "SUBSTANCE": is_substance,
        "CARTON": "CAN_OPEN" in has and (is_substance or "EATABLE" in has),  # or a jar, or a tube
    }
    return frozenset({*has, *(trait for trait, is_implied in implied.items() if is_implied)})


def _tools(class_name: str, has: set[str]) -> tuple[int, int, int]:
    """Return the kinds that cut, wipe and scrub a thing."""
    mop, broom = (" mop", " broom") if class_name in ("floor", "mat") else ("", "")
    blades = "knife" if "EATABLE" in has else "knife scissors"
    return _kinds(blades), _kinds(f"cloth{mop}{broom}"), _kinds(f"cloth brush{mop}")


def _bits(words: Iterable[str]) -> int:
    return sum(_BITS[word] for word in set(words))


def _up_to(size: str | None) -> int:
    return _bits(SIZES[: SIZES.index(size) + 1]) if size else 0


def _kinds(listed: str) -> int:
    """Read `food drink`, or `any -living`."""
    words = listed.split()
    return _bits(k for k in (KINDS if "any" in words else words) if f"-{k}" not in words)
