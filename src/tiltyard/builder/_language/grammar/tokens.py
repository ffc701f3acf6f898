"""The words that the grammar reads: without fillers, with typos mended and commas kept."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice, product
from string import ascii_lowercase

from tiltyard.builder._language.text import NUMBERS, SYNONYMS, normalise, plain_words, word_set
from tiltyard.worlds.voxel._grid import COLOURS

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[.,]")
_PUNCTUATION = {
    r"(?:^|(?<=[.:] )|(?<=\.))(?:step )?\d[.):] (?=[a-z]{3})": ". ",  # a numbered list
    r"\b(the|a|of|to|on) \1\b": r"\1",
    r"\s-+\s|[:()\u2013\u2014]|--+|\.\.+": ",",
    r"&|\+(?!\d)|(?<=[a-z]{3})/(?=[a-z]{3})": " and ",
    r"-+>|=>|\u2192": " to ",
    r"\bw/(?!o)": "with ",
    r"(?<![\w-])-(?=\d)": " minus ",
    r"\+(?=\d)": " gets ",
    r"\bits(?= (?:too|an?|not|the|\d+ (?:blocks )?(?:tall|high|long|wide))\b)": "it s",
}
_SHORTHAND = {
    "switch": "swap exchange swapping switching",
    "you": "u ya",
    "them": "em",
    "what s": "whats",
    "and": "n nd",
    "with": "w",
    "between": "btwn inbetween betw",
    "block": "blk",
    "blocks": "blks",
    "colours": "colors",
    "want to": "wanna",
    "let s": "lets",
    "that s": "thats",
    "there s": "theres",
    "they re": "theyre",
    "move": "moving",
    "make": "making",
    "copy": "copying",
    "paint": "painting",
    "stack": "stacking",
    "take": "taking",
    "fill": "filling",
    "turn": "turning",
    "change": "changing",
    "get": "getting",
    "clear": "clearing",
}
_PLAIN = {word: plain.split() for plain, words in _SHORTHAND.items() for word in words.split()}
# Words that change nothing. The speaker has been turned to face north already.
_FILLER = re.compile(
    r"\b(?:please|pls|plz|kindly|thanks|thank you|thx|ty|cheers|for me|lol|haha|um+|uh+|hm+|er+"
    r"|directly|simply|exactly|precisely|very|really|existing|current|currently|already|maybe"
    r"|perhaps|completely|entirely|totally|real quick|quickly|for now|as well(?! as)|located"
    r"|positioned|just(?! keep| leave)|straight(?= up| on| above| down)|nice(?= \w)|anywhere"
    r"|somewhere"
    r"|(?:while |stand |standing |still )?(?:facing|looking) (?:to |towards )?(?:the )?north"
    r"|(?:^|(?<=\. ))(?:face|look) north|too(?= [.,]|$| and| then)|everywhere"
    r"|(?<!the )(?<!\d )right(?= up against| against| between| through| down the| back))(?!\w)"
)
_MIN_LETTERS = 3  # of a word that is corrected
_MAX_LETTERS, _MAX_SPELLINGS = 24, 6


def tokenise(text: str) -> list[str]:
    text = normalise(text)
    for pattern, meaning in _PUNCTUATION.items():
        text = re.sub(pattern, meaning, text)
    return [word for written in _TOKEN.findall(text) for word in _plain(written)]


def without_fillers(words: Sequence[str]) -> list[str]:
    text = " ".join(_FILLER.sub("", " ".join(words)).split())
    return re.sub(r"([.,])(?: [.,])+", lambda marks: max(marks[0]), text).strip("., ").split()


def _plain(word: str) -> list[str]:
    return _PLAIN.get(word) or plain_words(word)


class Speller:
    def __init__(self, vocabulary: Collection[str]) -> None:
        """`vocabulary` has the plain words. Their synonyms are known too."""
        synonyms = word_set(" ".join((*SYNONYMS.values(), *_SHORTHAND.values(), *NUMBERS)))
        self._known = {*vocabulary, *synonyms, *(f"{colour}s" for colour in COLOURS), "please"}

    def is_unknown(self, word: str) -> bool:
        return word.isalpha() and word not in self._known

    def spellings(self, words: Sequence[str]) -> Iterator[list[str]]:
        """Yield the words with each unknown one mended, in every way that takes one edit."""
        options = [self._mend(word) if self.is_unknown(word) else [[word]] for word in words]
        for spelling in islice(product(*options), _MAX_SPELLINGS):
            yield [word for part in spelling for word in part]

    def _mend(self, word: str) -> list[list[str]]:
        if not _MIN_LETTERS - 1 <= len(word) <= _MAX_LETTERS:
            return [[word]]
        close = [edit for edit in _edits(word) if edit in self._known and len(edit) > 1]
        if len(word) < _MIN_LETTERS:
            close = [edit for edit in close if len(edit) > len(word) or edit == word[::-1]]
        cuts = ((word[:n], word[n:]) for n in range(1, len(word) - 1))
        joined = [
            cut
            for cut in cuts
            if self._known.issuperset(cut) and (len(cut[0]) > 1 or cut[0] == "a")
        ]
        mended = [_plain(edit) for edit in close] + [_plain(a) + _plain(b) for a, b in joined]
        return [*map(list, dict.fromkeys(map(tuple, mended)))] or [[word]]


@cache
def _edits(word: str) -> list[str]:
    """The words one edit away, the likeliest slips first. Few slips change the first letter."""
    cuts = [(word[:n], word[n:]) for n in range(len(word) + 1)]
    return [
        *(a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1),
        *(a + letter + b for a, b in cuts for letter in ascii_lowercase if a or len(word) > 3),
        *(a + b[1:] for a, b in cuts if b and (a or len(word) > 4)),
        *(a + letter + b[1:] for a, b in cuts for letter in ascii_lowercase if a and b),
    ]
