"""Clauses that remove blocks."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import require
from tiltyard.builder._language.grammar.choices import SLIGHT, assume, choose, doubt
from tiltyard.builder._language.grammar.clauses.verbs import SHOULD, TAKE, ClauseRules
from tiltyard.builder._language.grammar.phrases import nouns
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS, GRID
from tiltyard.builder._language.grammar.phrases.referents import pronoun
from tiltyard.builder._language.grammar.state import Ref, State
from tiltyard.builder._language.scene import DOWN

RULES = ClauseRules()


@RULES.clause("remove", f"(clear|empty|rid) {GRID} of Ref")
@RULES.clause("remove", f"Remove Ref|{TAKE} Ref (away|off|out|down|over)")
@RULES.clause(
    "remove",
    f"Ref ({SHOULD} (go [away]|be (remove|gone)|come (off|down|out)|disappear)|gone|goes|remove)",
)
@RULES.clause("remove", "(do not|don t|dont) (want|need) Ref [anymore|any more]")
def _remove(state: State, ref: Ref) -> State:
    rest = Ref.of(set(ref.whole).intersection(state.world) - set(ref.cells))
    return state.remove(ref.cells).about(rest)


@RULES.clause("remove", f"({TAKE}|grab|pick [up]|lift|steal|borrow) Ref")
def _take(state: State, ref: Ref) -> State:
    require(ref.is_taken)
    return _remove(state, ref)


@RULES.clause(
    "remove",
    f"(clear|empty|wipe|reset|clean) [out|up] {GRID} [clean]|clear"
    "|start (over|again|afresh|from scratch)",
)
@RULES.clause("remove", "leave (nothing|no blocks) [standing|behind]")
def _clear(state: State) -> State:
    return state.remove(state.world)


@RULES.clause("remove", "(keep only|leave only|only keep|only leave|just keep) Ref [standing]")
@RULES.clause("remove", f"(clear|empty|wipe) {GRID} (except [for]|but|apart from) Ref")
@RULES.clause("remove", "only Ref should (stay|remain|be remaining)")
def _keep_only(state: State, ref: Ref) -> State:
    pool = set(state.world)
    if ref.whole and set(ref.cells) < set(ref.whole) < pool:
        pool = set(choose((tuple(pool), ref.whole), "Should the other structures stay?"))
    return state.remove(pool - set(ref.cells)).about(ref)


@RULES.clause(
    "remove", f"{TAKE} (a|Count) [more] [{BLOCKS}] (off|away) [the top]|Remove Count [{BLOCKS}]"
)
def _take_off(state: State, count: int = 1) -> State:
    whole = state.focus[-1] if state.focus else pronoun(state, is_plural=False)
    require(len(whole.units) == 1 and scene.is_column(whole.cells) and count < len(whole.cells))
    if not state.mentions("off away"):
        require(state.focus)
        assume(SLIGHT)
    return _remove(state, Ref.of(whole.cells[-count:])._replace(whole=tuple(whole.cells)))


@RULES.clause("remove", "hollow [out] Ref [out]|make Ref hollow")
def _hollow(state: State, ref: Ref) -> State:
    (inside,) = nouns.group("inside", ref.cells, state.world) or [()]
    return _remove(state, Ref.of(inside)._replace(whole=tuple(ref.cells)))


@RULES.clause(
    "remove", "(make|punch|cut|put|poke|knock|carve) a (hole|window|gap) (in|through) Ref"
)
def _make_hole(state: State, ref: Ref) -> State:
    require(len(ref.cells) == 1 and ref.whole)
    return _remove(state, ref)


@RULES.clause(
    "remove", "(flatten|level) Ref [[down] to (the ground [level]|[a] (1|single) (layer|level))]"
)
def _flatten(state: State, ref: Ref) -> State:
    if not state.mentions("to"):
        doubt("Should its bottom layer stay?")
    return state.remove(set(ref.cells) - set(scene.furthest(ref.cells, DOWN)))
