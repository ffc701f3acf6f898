import pytest

from tiltyard.builder._language.predictors import load_predictor
from tiltyard.builder._language.scene import from_world, to_world
from tiltyard.worlds.voxel._rows import join_dialog


@pytest.fixture(scope="session")
def predict():
    """The shipped language model, on worlds given as mappings from cells to colours."""
    predictor = load_predictor()

    def on_world(said, world):
        grid, question, _ = predictor(
            said if isinstance(said, str) else join_dialog(said), from_world(world)
        )
        return to_world(grid), question

    return on_world
