"""An expert that plays the arena from its text alone."""
