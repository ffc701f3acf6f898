"""Dungeons of rooms, doors and keys in the tile model of The Legend of Zelda."""
