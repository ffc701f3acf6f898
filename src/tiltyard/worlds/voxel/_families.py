"""The families."""

FAMILIES = ()
