"""Where a trainer computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tiltyard.core._errors import InputError


def choose_device(name: str) -> torch.device:
    """Return the named device, or for `auto` a GPU if there is one."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(name for name, is_there in available.items() if is_there)
    if not available[name]:
        raise InputError(f"PyTorch finds no {name} device here. Leave --device out.")
    return torch.device(name)


@contextmanager
def torch_threads(most: int) -> Iterator[None]:
    """Limit PyTorch's threads for a while, since the process may be a user's."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(most, threads)))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
