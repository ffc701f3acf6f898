"""Animal-AI's files: packs for Unity, and results imported from it."""
