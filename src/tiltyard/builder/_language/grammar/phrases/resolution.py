"""Finding the blocks that fit a Description."""

from collections.abc import Iterable
from itertools import permutations

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import MismatchError, NoReferentError, geometry, require
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    doubt,
    perhaps,
)
from tiltyard.builder._language.grammar.phrases import nouns
from tiltyard.builder._language.grammar.phrases.adjectives import Description, best
from tiltyard.builder._language.grammar.phrases.lexicon import WHICH
from tiltyard.builder._language.grammar.phrases.nouns import PARTS, Units, pieces
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import UP
from tiltyard.worlds.voxel._grid import COLOURS, Cell

SEVERAL_FIT = "There are"  # how the question begins, when more fit than were asked for
_MAX_RIVALS = 4  # of "the tower", each of which is tried


def resolve(state: State, said: Description, determiner: str) -> Ref:
    """`determiner` is "the", "each", "all", "a" or empty."""
    is_definite = determiner not in ("", "a") or (bool(said.selectors) and not determiner)
    for colour in sorted(said.colours or ()):
        if colour not in state.world.values():
            require(is_definite or state.mentions("remove"))  # else they are new blocks
            raise NoReferentError(f"There is no {COLOURS[colour - 1]} block. {WHICH}")
    _weigh(state, said, determiner)
    within = said.within
    is_listed = within and len(within.units) > 1 and not (within.is_each or said.is_taken)
    if within and is_listed and said.kind in (None, "one") and said.compares != "height":
        kind, pools = within.kind, [within.cells]  # "the taller of the two towers"
        fitting = [unit for unit in within.units if _coloured(state, said, unit)]
        units = _pick(state, said, determiner, kind, fitting)
    else:
        pools = _pools(state, said)
        if is_definite and not all(_coloured(state, said, pool) for pool in pools):
            raise MismatchError(f"I find no block of that colour there. {WHICH}")
        kind, units = _kind(state, said, pools[0], is_definite), []
        for pool in pools:
            fitting = nouns.group(kind, _coloured(state, said, pool), state.world)
            units += (picked := _pick(state, said, determiner, kind, fitting))
            if said.colours and picked == fitting:
                _check_among_all_colours(state, said, kind, picked, pool)
    whole = sorted(cell for pool in pools for cell in pool)
    _check_narrowing(said, units, whole)
    if not within and kind not in PARTS:
        whole = next(piece for piece in pieces(state.world) if units[0][0] in piece)
    is_each = determiner == "each" or len(pools) > 1
    return Ref(tuple(units), kind, tuple(whole), is_each, is_definite, bool(said.is_taken))


def _weigh(state: State, said: Description, determiner: str) -> None:
    """Phrases without a noun, such as "the left" or "top", are more often parts of places."""
    has_noun = said.kind or said.colours or said.number
    require(has_noun or said.selectors or said.filters or said.is_other)
    require(not (said.selectors and said.within and len(said.within.cells) == 1))
    require(not (said.is_of_grid and (said.kind in PARTS or not has_noun)))
    if not has_noun:
        is_place = said.compares == "side" or (said.compares == "middle" and not said.within)
        assume(UNLIKELY * ((not determiner) + (is_place and not state.mentions("most"))))


def _check_narrowing(said: Description, units: Units, pool: list[Cell]) -> None:
    """Ask if words that should single out some blocks leave all, or only one for a plural."""
    is_contrast = said.selectors and said.compares
    is_everything = sum(map(len, units)) == len(pool) and len(units) > (said.number or 1)
    if is_everything and (is_contrast or said.is_pointed_at):
        doubt("That describes all of them alike. Which do you mean?")
    elif is_contrast and said.is_plural and len(units) == 1 and len(units[0]) < len(pool):
        doubt("Only one fits that best. How many do you mean?")


def _check_among_all_colours(
    state: State, said: Description, kind: str, picked: Units, pool: list[Cell]
) -> None:
    """Ask about "the red tower on the right", if the only red one is in the left half."""
    is_ranked = said.compares in ("side", "height", "size") and len(said.selectors) == 1
    if not is_ranked or kind not in ("block", "tower", "row", "structure"):
        return
    cells = {cell for unit in picked for cell in unit}
    if said.compares == "height":
        pool = [cell for piece in pieces(pool) if cells.intersection(piece) for cell in piece]
    rivals = nouns.group(kind, pool, state.world)
    if len(rivals) > len(picked):
        better_half = said.selectors[0](rivals, (len(rivals) + 1) // 2)
        if all(cells.isdisjoint(unit) for unit in better_half):
            doubt("The colour fits other blocks than the rest of the words. Which do you mean?")


def _coloured(state: State, said: Description, cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if not said.colours or state.world.get(cell) in said.colours]


def _pools(state: State, said: Description) -> list[list[Cell]]:
    """The cells among which to look. With several lists, the phrase applies to each."""
    if not (within := said.within):
        return _implied_pools(state, said)
    count, is_part = said.number or 0, within.whole and within.kind in ("block", "end", "side")
    if said.is_taken and is_part and all(len(unit) < count for unit in within.units):
        return [_nearest(within.whole, unit, count) for unit in within.units]  # "two off each end"
    if within.is_each or (within.kind != "block" and len(within.units) > 1):
        if count > 1 and not (within.is_each or said.selectors or state.mentions("each both")):
            doubt("That many from each, or in all?")
        return [list(unit) for unit in within.units]
    parts = pieces(within.cells)
    is_grouped = 1 < len(parts) < len(within.cells) and said.selectors and not said.kind
    if is_grouped and perhaps(0, "Of each structure, or of all together?"):
        return parts  # "the top of the others"
    return [within.cells]


def _implied_pools(state: State, said: Description) -> list[list[Cell]]:
    """Say what "the top block" or "each end" is a part of."""
    everything = list(state.world)
    is_partial = said.kind in PARTS or (said.selectors and said.compares != "size")
    if is_partial and state.focus and not said.colours and said.kind != "tower":
        topic = state.focus[-1]
        if state.is_pending and len(topic.units) > 1 and topic.kind != "block":
            return [list(unit) for unit in topic.units]  # "for each tower, ..."
        cells = [cell for cell in topic.whole or topic.cells if cell in state.world]
        if 1 < len(cells) < len(everything):
            is_sibling = said.compares == "side" and said.kind in (None, "one")  # "the right one"
            cost = UNLIKELY if state.is_pending else -UNLIKELY if is_sibling else LESS_LIKELY
            return [everything if perhaps(cost, "Of which structure?") else cells]
    if said.kind in PARTS and len(scene.varying_axes(everything)) > 1:
        parts = [tuple(piece) for piece in pieces(everything) if len(piece) > 1]
        return [list(choose(parts, "Of which structure?"))]
    return [everything]


def _nearest(cells: Unit, end: Unit, count: int) -> list[Cell]:
    return sorted(cells, key=lambda cell: geometry.distance([cell], end))[:count]


def _kind(state: State, said: Description, pool: list[Cell], is_definite: bool) -> str:
    """Decide what "the blue one", "the tallest" or "the top" is one of."""
    if said.kind == "side" and not (said.selectors or said.is_plural) and state.mentions("edge"):
        return "rim"
    cells = _coloured(state, said, pool)
    parts = scene.components(cells)
    if said.kind == "block" and said.is_plural and said.compares == "side" and not said.number:
        # "The blocks on the left" may be the outermost ones, or the whole group there.
        is_grouped = len(parts) > 1 and any(map(geometry.long_axes, parts))
        return "structure" if is_grouped and perhaps(0, "The whole group of blocks?") else "block"
    if said.kind and said.kind != "one":
        return said.kind
    require(cells)
    if said.number and not is_definite and said.compares != "size":
        return "block"  # "two red"
    larger = "structure" if any(map(geometry.long_axes, parts)) else "tower"
    if said.compares == "size":
        is_joined = len(parts) == 1 and said.selectors
        return "tower" if is_joined or state.mentions("tower towers") else larger
    if said.compares == "height" or said.within or len(parts) == len(cells):
        return "block"
    if not (said.selectors or said.filters):
        return "block" if said.is_plural or (said.number or 0) > len(parts) else larger
    if len(parts) == 1:
        is_wall = geometry.extent(cells)[1] > 1 and geometry.long_axes(cells)
        return "tower" if is_wall and perhaps(0, "A block, or a column?") else "block"
    cost = UNLIKELY if larger == "tower" and said.selectors else SLIGHT
    return "block" if perhaps(cost, "Do you mean one block, or the whole structure?") else larger


def _pick(state: State, said: Description, determiner: str, kind: str, units: Units) -> Units:
    """Apply the modifiers, and take as many units as the phrase calls for."""
    units = [unit for unit in units if all(test(unit) for test in said.filters)]
    if said.is_other:
        spoken_of = {cell for ref in state.focus for cell in ref.cells}
        units = [unit for unit in units if spoken_of.isdisjoint(unit)]
    is_one = said.is_plural is False and determiner not in ("each", "all")
    wanted = said.number or (1 if is_one else None)
    if said.is_plural is False and said.number not in (None, 1):
        assume(LESS_LIKELY)
    if (kind == "tower" and not (said.colours or said.selectors)) or (
        kind == "structure" and is_one
    ):
        real = [unit for unit in units if len(unit) > 1]  # a lone block is none beside a real one
        units = real if len(real) >= (wanted or 1 + bool(said.is_plural)) else units
    order = choose(permutations(said.selectors), WHICH)
    for select in order:
        require(units)
        units = select(units, wanted if select is order[-1] else None)
    if not units:
        raise MismatchError(f"I find no such {kind}. {WHICH}")
    if wanted is None:
        if said.is_plural and len(units) == 1 and kind not in PARTS and not said.within:
            assume(LESS_LIKELY)
        is_singular = not said.is_plural and determiner == "the" and kind != "block"
        wanted = 1 if is_singular else len(units)
    if len(units) < wanted:
        raise MismatchError(f"I find only {len(units)} of those, not {wanted}. {WHICH}")
    return units if len(units) == wanted else _some(state, said, kind, units, wanted)


def _some(state: State, said: Description, kind: str, units: Units, wanted: int) -> Units:
    """More units fit than were asked for."""
    if said.number and said.is_taken and not said.selectors:
        axes = scene.varying_axes(unit[0] for unit in units)
        require(len(axes) == 1)
        way = UP if axes == [1] else choose(geometry.both_ways(axes[0]), "From which end?")
        return best(units, lambda unit: geometry.reach(unit, way), wanted)
    which = "one" if wanted == 1 else wanted
    found = f"{len(units)} such {nouns.plural_of(kind)}"
    question = f"{SEVERAL_FIT} {found}. Which {which} do you mean?"
    recent = set(state.focus[0].cells) if state.focus and not said.is_other else set()
    ordered = sorted(units, key=lambda unit: (recent.isdisjoint(unit), -geometry.reach(unit, UP)))
    if sum(not recent.isdisjoint(unit) for unit in units) == wanted and not said.selectors:
        # Blocks that were just given a colour are no likelier to be named by it than the others.
        cost = 0 if said.colours and state.verb == "paint" else UNLIKELY
        return ordered[-wanted:] if perhaps(cost, question) else ordered[:wanted]
    if wanted == 1 and len(units) <= _MAX_RIVALS:
        return [choose(ordered, question)]
    doubt(question)
    return ordered[:wanted]
