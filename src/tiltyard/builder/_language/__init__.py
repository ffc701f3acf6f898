"""From an instruction and a world to the world that is asked for."""

from tiltyard.builder._language.loading import load_predictor
from tiltyard.builder._language.prediction import Prediction, Predictor

__all__ = ["Prediction", "Predictor", "load_predictor"]
