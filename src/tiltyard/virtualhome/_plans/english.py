"""Steps in the English of Zero-Shot Planners: `Step 2: Put milk in fridge`."""

import re

from tiltyard.core._errors import suggest
from tiltyard.worlds.household._program import (
    ProgramError,
    Step,
    check_length,
    make_ref,
    make_step,
    verb_name,
)
from tiltyard.worlds.household._verbs import VERBS

# Any other step is its verb, in one word or two, and then its object: `Switch on light`.
_PHRASES = tuple(
    (verb, re.compile(pattern))
    for verb, pattern in (
        ("Walk", r"walk to (.+)"),
        ("Run", r"run to (.+)"),
        ("Sit", r"sit on (.+)"),
        ("Lie", r"lie on (.+)"),
        ("Type", r"type on (.+)"),
        ("PutOff", r"take off (.+)"),
        ("PutOn", r"put on (.+)"),
        ("PutBack", r"put (?:back )?(.+?) on(?:to)? (.+)"),
        ("PutIn", r"put (?:back )?(.+?) in(?:to|side)? (.+)"),
        ("PutObjBack", r"put back (.+)"),
        ("Pour", r"pour (.+?) in(?:to)? (.+)"),
    )
)
_ARTICLE = re.compile(r"^(?:the|an?) ")
_FORMS = {
    "PUTBACK": "Put X on Y, Put X in Y, Put on X or Put back X",
    "PUTIN": "Put X in Y",
    "POUR": "Pour X into Y",
}
_COMPOUNDS = ("Turn to", "Look at", "Point at", "Switch on", "Switch off", "Plug in", "Plug out")


def english_step(text: str, line: int | None = None, *, any_verb: bool = False) -> Step:
    """Read one step without its number. Every object has the label 1."""
    check_length(text)
    words = text.lower().strip(" \t.,;!*`'\"").split()
    if not words:
        raise ProgramError("this step has no words. Write one such as: Walk to kitchen.")
    verb, names = _verb_and_names(words)
    name = verb_name(verb)
    if not any_verb and name not in VERBS:
        simple = (known.spelling for known in VERBS.values() if known.spelling.istitle())
        fix = suggest(" ".join(words[:2]), (*_COMPOUNDS, "Stand up", "Wake up", *simple))
        raise ProgramError(f"there is no rule for {text[:80]!r}. {fix}", kind="unknown_action")
    if not any_verb and name in _FORMS and len(names) < VERBS[name].arity:
        raise ProgramError(f"{text[:80]!r} lacks an object. Write {_FORMS[name]}.", kind="arity")
    refs = tuple(make_ref(_ARTICLE.sub("", each), "1") for each in names)
    return make_step(verb, refs, line, any_verb=any_verb)


def _verb_and_names(words: list[str]) -> tuple[str, tuple[str, ...]]:
    sentence = " ".join(words)
    for verb, phrase in _PHRASES:
        if found := phrase.fullmatch(sentence):
            return verb, found.groups()
    length = 2 if verb_name("".join(words[:2])) in VERBS else 1
    name = " ".join(words[length:])
    return "".join(words[:length]).title(), (name,) if name else ()
