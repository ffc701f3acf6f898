"""A binary min-heap in a table of (key, value) rows. Callers keep its size."""

import numpy as np

from tiltyard.core._kernels import inner_kernel
from tiltyard.worlds.arena._rules.records import Table

HEAP_ROW = np.dtype([("key", "f8"), ("value", "i8")])


@inner_kernel
def push(heap: Table, size: int, key: float, value: int) -> int:
    index = size
    while index > 0 and heap[(index - 1) // 2].key > key:
        heap[index] = heap[(index - 1) // 2]
        index = (index - 1) // 2
    heap[index].key, heap[index].value = key, value
    return size + 1


@inner_kernel
def drop_least(heap: Table, size: int) -> int:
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
