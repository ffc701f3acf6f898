"""Paths of ready-made configs."""

from pathlib import Path

GoodGoal_Random = str(Path(__file__).with_name("GoodGoal_Random.yaml"))
Empty = str(Path(__file__).with_name("Empty.yaml"))  # played when no config is given
