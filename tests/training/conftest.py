import pytest
from support import unavailable

from tiltyard.core._imports import MissingExtraError, require_extra


@pytest.fixture(scope="session")
def torch():
    try:
        require_extra("train", "stable_baselines3")
    except MissingExtraError as error:
        unavailable(str(error))
    import torch

    torch.set_num_threads(1)
    return torch


@pytest.fixture(scope="session")
def sb3(torch):
    import stable_baselines3

    return stable_baselines3
