"""Agents: how they are named, loaded and played, in this process or in a child."""
