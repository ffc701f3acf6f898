"""Proving tasks, playing agents on them, and the statistics of the results."""
