"""Every name in docs/api.md says what it takes and what it gives."""

import inspect
import re
from enum import EnumType
from importlib import import_module

import pytest

SUFFIXES = "", ".envs", ".games", ".animalai", ".virtualhome", ".worlds", ".testing"
MODULES = [f"tiltyard{suffix}" for suffix in SUFFIXES]
NAMES = [(m, name) for m in MODULES for name in import_module(m).__all__ if name != "__version__"]


def gaps(function, docstring, shared=""):
    """Return the parameters that are named in no entry of a section and in no backticks."""
    text = f"{docstring}\n{shared}"
    entries = re.findall(r"^ {4}([\w*, ]+):", text, re.MULTILINE) + re.findall(r"`(\w+)`", text)
    named = {"self", *re.findall(r"\w+", " ".join(entries))}
    missing = [n for n in inspect.signature(function).parameters if n not in named and n[0] != "_"]
    has_result = inspect.isfunction(function) and function.__annotations__["return"] is not None
    says_result = re.search(r"\AReturn |^(Returns|Yields):", docstring, re.MULTILINE)
    return missing + ["its result"] * (has_result and not says_result)


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_a_public_name_documents_its_arguments_and_results(module, name):
    public = getattr(import_module(module), name)
    docstring = inspect.cleandoc(public.__doc__ or "")
    assert docstring and not docstring.startswith(f"{name}(")  # as a dataclass makes one up
    if getattr(public, "_is_protocol", False):
        for key, method in vars(public).items():
            if inspect.isfunction(method) and not key.startswith("_"):
                assert gaps(method, inspect.getdoc(method) or "", docstring) == [], key
    elif isinstance(public, EnumType):
        assert len(public)  # it has members, and no arguments of its own
    elif inspect.isfunction(public) or {"__init__", "__new__"} & vars(public).keys():
        assert gaps(public, docstring) == []
