"""The simulation of matches, its sensors, and the three games."""
