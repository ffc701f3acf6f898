"""Rules for phrases that name blocks, places and things to build."""
