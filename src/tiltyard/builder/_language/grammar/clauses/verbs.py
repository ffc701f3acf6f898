"""The verbs that several clauses share, and how a clause is registered."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tiltyard.builder._language.grammar import require
from tiltyard.builder._language.grammar.choices import UNLIKELY, assume
from tiltyard.builder._language.grammar.parser import Function, Grammar
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import Command, State

RULES = Grammar()


# Each verb's symbol and words. A clause may leave out the verb of the clause before.
VERBS = {
    "Build": "(put|place|placed|add|build|make|made|set|stick|pop|throw|toss|plop|plonk|chuck|slap"
    "|draw|form|raise|assemble|position|attach|tack|hang|float|run|start [with]|begin with|do"
    "|give me|gimme|have|need|want|spawn|plant) [up|down|out|in|on]",
    "Remove": "remove|clear [away|out|off]|take (away|out|off|down)|[get] rid of|wipe [out|away]"
    "|(knock|tear|pull|rip|chop|cut|lop|trim|shave|punch|pop|strip|slice|carve)"
    " (down|off|out|away|over)"
    "|mine|lose|ditch|scrap|trash|toss [out]|throw (away|out)|no more|kill|nuke|yeet|axe|bin|zap"
    "|del|rm|nix|subtract|chop|cut|trim|shave|knock|strip|wreck|bulldoze|minus",
    "Paint": "paint|colour|make|turn|change|convert|set|switch",
    "Move": "move|shift|slide|push|pull|nudge|scoot|scooch|bump|shove|drag|relocate|transfer|bring"
    "|carry|send|reposition",
    "Copy": "copy [and paste|paste]|duplicate|dupe|clone|replicate|recreate|repeat|reproduce",
}
TAKE = "(take|knock|tear|clear|wipe|pull|throw|chop|cut|lop|trim|shave|rip|punch|slice)"
SHOULD = "((should|must|can|could|ought to|(has|have|needs|need) to|to) [all|both])"
_PARALLEL = ("paint", "resize", "move")


class ClauseRules(Grammar):
    def clause(self, verb: str, pattern: str, **constants: Any) -> Callable[[Function], Function]:
        """Register a clause that changes the world, and have the state remember it."""

        def register(function: Function) -> Function:
            @self.rule("Clause", pattern, **constants)
            def carry_out(state: State, **arguments: Any) -> State:
                ref = arguments.get("ref")
                if ref and ref.is_earlier and verb == state.verb and verb in _PARALLEL:
                    assume(-2 * UNLIKELY)  # like clauses describe the same moment
                return remember(verb, function, state, arguments)

            return function

        return register


def remember(
    verb: str, function: Callable[..., State], state: State, arguments: dict[str, Any]
) -> State:
    after = function(state, **arguments)
    require(after.world != state.world)
    return replace(after, last=Command(verb, function, arguments, state), is_pending=False)


def _elided(state: State, verbs: tuple[str, ...]) -> None:
    require(state.verb in verbs and not state.is_pending)


for _symbol, _words in VERBS.items():
    RULES.words(_symbol, {_words: None})
    if _symbol != "Build":  # a clause that builds never needs its verb
        RULES.rule(_symbol, "", verbs=(_symbol.lower(),))(_elided)


IN_COLOUR = (
    "[[,] ([but] (in|with|using)|but|[but] make (it|them)|[of]) spec:Material|[,] spec:Patterned]"
)


RULES.alias("Material", f"[more] Hue [{BLOCKS}|ones]")
RULES.words("Material", {"[the] same colour|the same colours": Spec()})
