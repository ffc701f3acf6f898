"""Synthetic instructions with known results, to cover what the real rows are too few for."""
