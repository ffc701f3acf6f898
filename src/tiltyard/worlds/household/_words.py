"""What people call each class, in instructions and in the text view."""

import re
from functools import lru_cache

MAX_WORD_BYTES = 24

_WORDS = {
    "tvstand": "TV stand",
    "tablelamp": "table lamp",
    "ceilinglamp": "ceiling lamp",
    "tooth_paste": "toothpaste",
    "photoframe": "photo frame",
    "sauce_pan": "saucepan",
    "fryingpan": "frying pan",
    "hairdryer": "hair dryer",
    "coffe_maker": "coffee maker",
    "doorjamb": "doorway",
    "cd": "CD",
    "dvd": "DVD",
    "dvd_player": "DVD player",
}


@lru_cache(maxsize=4096)
def word_for(class_name: str) -> str:
    return _WORDS.get(class_name) or spelled_out(re.sub("^(food|clothes)_", "", class_name))


def spelled_out(class_name: str) -> str:
    """Return a name without punctuation, or a number that could be taken for a thing's own."""
    start = re.sub(r"[\W_]+", " ", class_name).encode()[:MAX_WORD_BYTES]
    words = start.decode(errors="ignore").strip()
    return re.sub(r" (?=\d)", "", words) or "thing"
