"""Clauses that recolour or replace blocks."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.actions.building import build
from tiltyard.builder._language.grammar.actions.shapes import coloured
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, REMOTE, UNLIKELY, assume, doubt
from tiltyard.builder._language.grammar.clauses.verbs import SHOULD, ClauseRules
from tiltyard.builder._language.grammar.phrases.adjectives import Description
from tiltyard.builder._language.grammar.phrases.places import Region
from tiltyard.builder._language.grammar.phrases.referents import every_other
from tiltyard.builder._language.grammar.phrases.things import Spec, join
from tiltyard.builder._language.grammar.state import Ref, State
from tiltyard.builder._language.scene import Scene
from tiltyard.worlds.voxel._grid import Cell

RULES = ClauseRules()


@RULES.clause("paint", "Paint Ref [all|both|to|into|in] Colouring")
@RULES.clause("paint", "Paint the (colour|colours) of Ref (to|into) Colouring")
@RULES.clause("paint", "Paint Ref s colour to Colouring")
@RULES.clause("paint", f"Ref ({SHOULD} (be|become|turn)|becomes|become) Colouring")
def _paint(state: State, ref: Ref, colouring: Spec) -> State:
    units = ref.units if ref.is_each and ref.kind != "block" else [tuple(ref.cells)]
    blocks: Scene = {}
    for unit in units:
        way = colouring.heading
        if (
            colouring.colours
            and len(colouring.colours) > 1
            and not way
            and scene.varying_axes(unit) == [2]
        ):
            doubt("From which end should I begin?")
        cells = sorted(unit, key=lambda cell: scene.projection(cell, way)) if way else unit
        blocks |= coloured(colouring, cells, state)
    return state.remove(blocks).place(blocks).about(ref._replace(is_earlier=False))


@RULES.clause("paint", "Paint (every (other|second)|alternate) Nominal [to|in] Colouring [,] Start")
def _paint_every_other(
    state: State, nominal: Description, colouring: Spec, start: tuple[int, Cell | None]
) -> State:
    return _paint(state, every_other(state, nominal, start), colouring)


@RULES.clause("paint", "Ref [,|to|into] Colouring")
def _paint_tersely(state: State, ref: Ref, colouring: Spec) -> State:
    assume(LESS_LIKELY if state.verb in (None, "paint") else UNLIKELY)
    return _paint(state, ref, colouring)


RULES.alias("Colouring", "Hue [in colour|instead] [[,] (not|instead of|rather than) Unwanted]")
RULES.words("Unwanted", {"Colour|Count": None})
RULES.define("Colouring", "colours:Sequence|colours:Stack", Spec)


@RULES.rule("Colouring", "Colouring [,] Detail")
def _ordered(state: State, colouring: Spec, detail: Spec) -> Spec:
    require(not any(detail._replace(heading=None, axis=None, first_colour=None)))
    require(any(detail))
    return join(state, colouring, detail)


@RULES.rule("Colouring", "[the] same [colour] as Ref|the colour of Ref|[to] match Ref")
def _colour_of(state: State, ref: Ref) -> Spec:
    colours = set(state.blocks(ref.cells).values())
    require(len(colours) == 1)
    if not state.mentions("colour") and not state.mentions("paint change"):
        assume(LESS_LIKELY)
    return Spec(colours=(*colours,))


@RULES.clause(
    "paint", "(replace|switch|change|turn|convert) [out] Ref [out] (with|by|for|to|into) Spec"
)
@RULES.clause("paint", "(use|put|place) Spec (instead|in place) of Ref")
@RULES.clause("paint", "make Ref Spec")
def _replace(state: State, ref: Ref, spec: Spec) -> State:
    require(spec.colours and not spec.place)
    if not state.mentions("replace"):
        require(spec.shape in (None, "tower", "row", "wall", "layer") and spec.copies in (None, 1))
        require(
            not (
                spec.shape
                and not state.mentions("with for instead")
                and not geometry.is_box(ref.cells)
            )
        )
    if spec.number == 1 and not spec.shape and len(ref.units) == len(ref.cells):
        spec = spec._replace(is_each=True)
    after = build(state.remove(ref.cells), spec._replace(place=Region(tuple(ref.cells))))
    return (
        after.about(ref._replace(is_earlier=False))
        if set(after.placed) == set(ref.cells)
        else after
    )


@RULES.clause("paint", "Ref (with|for) Spec")
def _replace_too(state: State, ref: Ref, spec: Spec) -> State:
    require(state.last and state.last.function in (_replace, _replace_too))
    return _replace(state, ref, spec)


@RULES.clause(
    "build", "replace [it|them|those [blocks]|that|each [1] [of them]|them all] with Spec"
)
def _refill(state: State, spec: Spec) -> State:
    require(state.removed and (not spec.place or isinstance(spec.place, Region)))
    assume(-REMOTE)  # "it" is what was removed, and not what remains
    return build(state, spec._replace(place=Region(tuple(sorted(dict(state.removed))))))
