import pytest

from tiltyard.builder._language import load_predictor
from tiltyard.builder._language.scene import from_world, to_world


@pytest.fixture(scope="session")
def predict():
    """The shipped language model, on worlds given as mappings from cells to colours."""
    predictor = load_predictor()

    def on_world(said, world):
        grid, question = predictor(said, from_world(world))
        return to_world(grid), question

    return on_world
