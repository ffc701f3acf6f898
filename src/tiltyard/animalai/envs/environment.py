"""The environment, at the path that Animal-AI's older docs give."""

from tiltyard.animalai.environment import AnimalAIEnvironment

__all__ = ["AnimalAIEnvironment"]
