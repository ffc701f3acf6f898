"""Evolving behaviour trees by genetic programming."""
