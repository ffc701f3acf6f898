"""Problems with a user's input, each with its file, line, cause and fix."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

MAX_LISTED_NAMES = 12


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing wrong with an input.

    Attributes:
        message: The cause, then the fix.
        path, line: Where it is, if that is known. Lines count from 1.
    """

    message: str
    path: Path | str | None = None
    line: int | None = None

    def __str__(self) -> str:
        if self.path is None:
            return self.message if self.line is None else f"line {self.line}: {self.message}"
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class InputError(ValueError):
    """Input that cannot be used. The command line prints it without a traceback and exits 1.

    Args:
        problems: Each a `Problem` or a message. The attribute holds them all as `Problem`s.
    """

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Sequence[object], most: int = 5, separator: str = ", ") -> str:
    """Spell a list that may be long, as "a, b and 7 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(map(str, items[:most])) + more


def join_words(words: Sequence[str], joint: str = "or") -> str:
    """Return "a, b or c"."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else words[0]


def suggest(word: str, known: Iterable[str]) -> str:
    """Return the fix for a misspelt word: the closest known one, or else the list."""
    by_folded = {name.casefold(): name for name in known}
    if meant := near_miss(word, by_folded.values()):
        return f"Did you mean {meant!r}?"
    close = difflib.get_close_matches(word.casefold()[:200], by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]!r}?"
    names = list(by_folded.values())
    if not names:
        return "There is none to choose from."
    more = ", ..." if len(names) > MAX_LISTED_NAMES else "."
    return f"Use one of: {', '.join(names[:MAX_LISTED_NAMES])}{more}"


def folded(name: str) -> str:
    """Return a name without its letter case and separators."""
    return re.sub(r"[\s_-]", "", name).casefold()


def near_miss(word: str, known: Iterable[str]) -> str | None:
    """Return the known name that `word` is most likely a slip for, if any is that close.

    Case and separators do not count. A name of 4 letters or more allows one edit, and one of 9
    or more two, so that `positons` and `goals` are near misses and `scene_id` is not.
    """
    return _near_miss(folded(word[:200]), tuple(known))


@lru_cache(maxsize=4096)  # the rows of a file repeat their keys
def _near_miss(word: str, known: tuple[str, ...]) -> str | None:
    close = []
    for name in known:
        plain = folded(name)
        allowed = (len(plain) >= 4) + (len(plain) >= 9)
        # A longer word is rather a name of the user's own, such as `instruction_id`.
        if -2 <= len(word) - len(plain) <= 1:
            # `colour` for `colors` lacks the plural's s as well.
            singular = plain.removesuffix("s") if len(plain) > 5 else plain
            edits = min(_edit_distance(word, plain), _edit_distance(word, singular))
            if edits <= allowed:
                close.append((edits, name))
    return min(close)[1] if close else None


def _edit_distance(a: str, b: str) -> int:
    """Return the optimal string alignment distance, in which a swap of neighbours is one edit."""
    rows = [list(range(len(b) + 1))]
    for i, letter in enumerate(a, 1):
        above, row = rows[-1], [i]
        for j, other in enumerate(b, 1):
            edits = min(above[j] + 1, row[-1] + 1, above[j - 1] + (letter != other))
            if i > 1 and j > 1 and (letter, a[i - 2]) == (b[j - 2], other):
                edits = min(edits, rows[-2][j - 2] + 1)
            row.append(edits)
        rows.append(row)
    return rows[-1][-1]
