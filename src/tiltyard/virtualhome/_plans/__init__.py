"""Plans as people and language models write them, tried on scenes and scored."""
