"""Searching a template for the solvable tasks that an agent fails, and for rules that say which."""

DEFAULT_BUDGET = 1000  # episodes
