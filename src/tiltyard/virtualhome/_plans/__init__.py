"""Plans as people and language models write them, run on scenes and scored."""
