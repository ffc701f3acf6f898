"""Characters that look like a space, or like nothing, as text pasted from a web page has them."""

import re
import unicodedata

_SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_ZERO_WIDTH = "\xad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"

ODD_SPACE = re.compile(f"[{_SPACES}{_ZERO_WIDTH}]")
# Between the letters of other scripts, and within emoji, they are part of the writing.
_LETTER = f"[^\x00-\x7f{_SPACES}{_ZERO_WIDTH}]"
STRAY_SPACE = re.compile(f"(?<!{_LETTER}){ODD_SPACE.pattern}|{ODD_SPACE.pattern}(?!{_LETTER})")


def describe_space(character: str, column: int) -> str:
    """Return the cause and the fix."""
    name = unicodedata.name(character).lower()
    fix = "Replace it with a plain space" if character.isspace() else "Delete it"
    return (
        f"column {column} holds an invisible character, the {name} (U+{ord(character):04X}). "
        f"{fix}, or put text that needs it in quotes."
    )
