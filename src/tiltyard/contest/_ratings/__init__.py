"""Rating systems: a Bradley-Terry fit to all results, and four that update match by match."""
