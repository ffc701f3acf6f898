"""The promises that every world makes, as a check for its author's tests."""

from tiltyard.testing._contract import BrokenPromiseError, check_world

__all__ = ["BrokenPromiseError", "check_world"]
