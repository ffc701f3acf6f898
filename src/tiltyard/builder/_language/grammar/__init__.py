"""A strict grammar for plain instructions. It answers only if it understands every word."""


class NoParseError(Exception):
    """The words are outside the grammar, or could mean several things."""


class AmbiguityError(Exception):
    """The words are understood, but do not fit the world. The argument is the question to ask."""


class NoReferentError(AmbiguityError):
    """The words name a colour or a cell that is not there, so no guess would be right."""
