"""Apartments from a seed: a floor plan, then furniture, then small things."""
