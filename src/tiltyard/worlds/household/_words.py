"""What people call each class, in instructions and in the text view."""

import re
from functools import lru_cache

MAX_WORD_LENGTH = 32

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
    words = re.sub(r"[\W_]+", " ", class_name)[:MAX_WORD_LENGTH].strip()
    return re.sub(r" (?=\d)", "", words) or "thing"
