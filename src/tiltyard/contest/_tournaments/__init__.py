"""Tournaments: their rules and pairings, their folder, and their report."""
