"""The household's families."""

FAMILIES = ()
