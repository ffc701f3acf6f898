"""Episodes that were played elsewhere, brought into a run."""
