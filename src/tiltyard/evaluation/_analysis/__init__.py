"""What episodes say: pass rates, ranks, profiles, and the differences between two runs."""
