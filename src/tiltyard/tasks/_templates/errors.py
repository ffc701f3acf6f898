"""Errors in templates, each of a named kind."""

from pathlib import Path
from typing import Literal, TypeAlias

from tiltyard.core._errors import InputError, Problem

Kind: TypeAlias = Literal[
    "BadLabel",
    "BadValue",
    "Cycle",
    "FaultyType",
    "IDNotFound",
    "LengthMismatch",
    "MissingCase",
    "NonExistentVariable",
    "TooFewVariations",
    "TooLarge",
    "UnknownName",
]


class TemplateError(InputError):
    """A template that cannot be expanded. `kind` is that of its first problem."""

    kind: Kind


def template_error(kind: Kind, message: str, path: Path, line: int | None = None) -> TemplateError:
    error = TemplateError(Problem(f"Error ({kind}): {message}", path, line))
    error.kind = kind
    return error


def joined(errors: list[TemplateError]) -> TemplateError:
    """Return one error with the problems of all, by line."""
    errors = sorted(errors, key=lambda error: error.problems[0].line or 0)
    together = TemplateError(*dict.fromkeys(p for error in errors for p in error.problems))
    together.kind = errors[0].kind
    return together
