import pytest
from support import unavailable

from tiltyard.core._imports import MissingExtraError, require_extra


@pytest.fixture(scope="session")
def sb3():
    try:
        require_extra("train")
    except MissingExtraError as error:
        unavailable(str(error))
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    return stable_baselines3
