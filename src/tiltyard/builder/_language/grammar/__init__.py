"""A strict grammar for plain instructions. It answers only if it understands every word."""
