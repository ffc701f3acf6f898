"""Clauses that limit an instruction: "do not touch the red ones", "but keep the tower"."""

import re
from dataclasses import dataclass, field

from tiltyard.builder._language.grammar import MismatchError, NoParseError, NoReferentError
from tiltyard.builder._language.grammar.reading import read_referent
from tiltyard.builder._language.questions import COLOUR, VERB
from tiltyard.builder._language.scene import Scene, neighbours, turn_world, turns_to_north
from tiltyard.builder._language.text import split_words, turn_words
from tiltyard.worlds.voxel._grid import Cell

# Not the commas of coordinates, or of a list of colours.
_COMMA = re.compile(rf",(?! ?(?:[-\d]|[yz] ?[=:]|(?:(?:and|or) )?(?:the )?{COLOUR}\b))", re.I)
_NOT = (
    "(?:(?:you )?(?:do not|don t|dont|(?:must|should|may) not|(?:mustn|shouldn) t)|never|avoid"
    "|(?:be careful|make sure|try) not to)(?!"
    " (?:really )?(?:like|want|need|think|know|mind|match)\\b)"
)
_COMMAND = rf"(?!(?:stack|line|colour|lower)\b){VERB}\b"
_CLAUSE = re.compile(
    r"(?<!that )(?<!which )(?<!they )\b(?:(?:but|and|please|just) )*"
    rf"(?:(?P<firm>{_NOT})|without|(?<!only )(?<!just )(?=leave |keep ))"
    rf" ?\b(?P<what>\w+(?: \w+){{0,40}}?)"
    rf"(?= \.|$| (?:comma|but|then|just|only|instead|while|when)\b"
    rf"|(?<! or)(?: and)? {_COMMAND}| and {_NOT})"
)
_REMOVING = "remove|clear|take(?: away| out| down)?|knock (?:down|over)|get rid of"
_CHANGING = "(?:touch|disturb|alter|paint)(?:ing)?|(?:chang|mov|replac)(?:e|ing)|colour|modify"
_ACT = f"(?:{_REMOVING}|{_CHANGING})"
_ALONE = "alone|untouched|intact|unchanged|as (?:it is|they are)"
_OTHERS = r"(?:any|every)thing else|the rest|(?:all |any )?(?:of )?(?:the )?other(?:s| \w+)"
_MAX_CLAUSES = 50
_TOO_MANY = "That is too much to keep in mind. Can you give it in shorter steps?"


@dataclass
class Constraints:
    request: str  # the instruction without them
    standing: set[Cell] = field(default_factory=set)  # may not be removed
    fixed: set[Cell] = field(default_factory=set)  # may not be recoloured either
    bare: set[Cell] = field(default_factory=set)  # may not be built on
    apart: set[Cell] = field(default_factory=set)  # "not touched" may also mean by new blocks
    question: str | None = None  # about a prohibition that was not understood

    def enforce(self, before: Scene, after: Scene) -> Scene:
        """Undo the changes that are forbidden."""
        floors = {(x, z): y for x, y, z in sorted(self.bare, reverse=True)}
        allowed = {
            (x, y, z): colour
            for (x, y, z), colour in after.items()
            if (x, y, z) in before or y <= floors.get((x, z), y)
        }
        return {c: before[c] for c in self.standing} | allowed | {c: before[c] for c in self.fixed}

    def is_touched(self, before: Scene, after: Scene) -> bool:
        return any(self.apart.intersection(neighbours(cell)) for cell in after.keys() - before)


def read_constraints(text: str, world: Scene) -> Constraints:
    said = " ".join(split_words(_COMMA.sub(" comma ", text)))
    constraints, turns = Constraints(text), turns_to_north(said.split())

    def take_out(clause: re.Match[str]) -> str:
        try:
            _note(clause["what"], bool(clause["firm"]), world, turns, constraints)
        except NoReferentError:
            pass  # there is nothing to spare
        except (NoParseError, MismatchError):
            if not clause["firm"]:
                return clause[0]
            constraints.question = "What exactly should I not do, and to which blocks?"
        return "."

    plain = re.sub(f"{_NOT} forget to |why don t you ", "", said)
    rest = _CLAUSE.sub(take_out, plain, _MAX_CLAUSES)
    if rest != said:
        if re.search(rf"(?:^|\. |comma ){_NOT}\b", rest):
            constraints.question = _TOO_MANY
        rest = re.sub(r"^(?:\. |(?:but|and|instead|only) )+", "", rest.replace("comma ", ""))
        rest = re.sub(r"(?<=\. )(?:but|instead|only) | instead(?= \.|$)", "", rest)
        constraints.request = re.sub(rf"^({VERB}) (?:{_OTHERS})\b", r"\1 everything", rest)
    return constraints


def _note(what: str, is_firm: bool, world: Scene, turns: int, constraints: Constraints) -> None:
    """Add one clause to the limits, or raise as the grammar does."""
    what = re.sub(r" (?:please|though|either|at all)$", "", what)
    if is_firm and re.fullmatch(rf"worry.*|{_ACT} (?:{_OTHERS})", what):
        return
    patterns = [rf"(?P<act>{_ACT}(?: or {_ACT})?) (?P<them>.+)"]
    if is_firm:
        patterns.append(r"(?P<act>put|place|add|build|stack) (?:.+ )??on(?: top of)? (?P<them>.+)")
    else:
        patterns.append(
            rf"(?P<act>leave|keep) (?P<them>(?:the|all|every|{COLOUR})\b.*?)"
            rf"(?: (?:{_ALONE}|standing|in place|where (?:it is|they are)))?"
        )
    found = next(filter(None, (re.fullmatch(pattern, what) for pattern in patterns)), None)
    if not found:
        raise NoParseError
    phrase = " ".join(turn_words(found["them"].split(), turns))
    phrase = re.sub(r"\bn?or(?= the)", "and", phrase)
    if not {"it", "them", "that", "this"}.isdisjoint(phrase.split()[-1:]):
        raise NoParseError  # only the rest of the instruction could say what that is
    turned = turn_world(world, turns)
    named = read_referent(phrase, turned)
    cells = turn_world({cell: turned[cell] for cell in named}, -turns).keys()
    is_building = re.fullmatch("put|place|add|build|stack", found["act"])
    is_untouchable = "touch" in found["act"]
    if is_untouchable:
        constraints.apart |= cells
    if is_building or is_untouchable or re.search(rf"(?:{_ALONE})$", what):
        constraints.bare |= cells
    if not is_building:
        constraints.standing |= cells
        if not re.fullmatch(_REMOVING, found["act"]):
            constraints.fixed |= cells
