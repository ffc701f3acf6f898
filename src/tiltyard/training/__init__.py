"""Learning. This is the only layer that imports torch."""
