"""Problems with a user's input, each with its file, line, cause and fix."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

MAX_LISTED_NAMES = 12


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing wrong with an input. `message` gives the cause, then the fix."""

    message: str
    path: Path | str | None = None
    line: int | None = None

    def __str__(self) -> str:
        if self.path is None:
            return self.message if self.line is None else f"line {self.line}: {self.message}"
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class InputError(ValueError):
    """Input that cannot be used. The command line prints it without a traceback and exits 1."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def suggest(word: str, known: Iterable[str]) -> str:
    """Return the fix for a misspelt word: the closest known one, or else the list."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold()[:200], by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]!r}?"
    names = list(by_folded.values())
    if not names:
        return "There is none to choose from."
    more = ", ..." if len(names) > MAX_LISTED_NAMES else "."
    return f"Use one of: {', '.join(names[:MAX_LISTED_NAMES])}{more}"
