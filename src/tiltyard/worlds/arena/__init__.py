"""The Animal-AI arena, without Unity."""
