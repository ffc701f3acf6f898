"""Verdicts: a search for solutions, and bounds that rule them out."""
