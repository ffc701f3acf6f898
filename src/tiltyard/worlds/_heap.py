"""A binary min-heap for kernels, in an array whose size the caller keeps."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel

HEAP_ROW = np.dtype([("key", "f8"), ("value", "i8")])


@inner_kernel
def push(heap: NDArray[np.void], size: int, key: float, value: int) -> int:
    index = size
    while index > 0 and heap[(index - 1) // 2].key > key:
        heap[index] = heap[(index - 1) // 2]
        index = (index - 1) // 2
    heap[index].key, heap[index].value = key, value
    return size + 1


@inner_kernel
def pop_min(heap: NDArray[np.void], size: int) -> int:
    size -= 1
    index, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1].key < heap[child].key
        if heap[child].key >= heap[size].key:
            break
        heap[index] = heap[child]
        index, child = child, 2 * child + 1
    heap[index] = heap[size]
    return size
