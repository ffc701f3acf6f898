"""The order in which .NET's unstable sort leaves equal keys, which decides GIANT's pairings."""

from collections.abc import Sequence

_SMALL = 16  # up to here .NET sorts by insertion, which is stable


def unstable_order(keys: Sequence[float]) -> list[int]:
    """Return the indexes of the keys, lowest key first."""
    order = list(range(len(keys)))

    def settle(*pairs: tuple[int, int]) -> None:
        for left, right in pairs:
            if keys[order[left]] > keys[order[right]]:
                swap(left, right)

    def swap(left: int, right: int) -> None:
        order[left], order[right] = order[right], order[left]

    spans = [(0, len(keys) - 1)]
    while spans:
        low, high = spans.pop()
        size, middle = high - low + 1, (low + high) // 2
        if size == 3 or size > _SMALL:
            settle((low, middle), (low, high), (middle, high))
        if size <= _SMALL:
            order[low : high + 1] = sorted(order[low : high + 1], key=keys.__getitem__)
            continue
        pivot = keys[order[middle]]
        swap(middle, high - 1)
        left, right = low + 1, high - 2
        while True:
            while keys[order[left]] < pivot:
                left += 1
            while keys[order[right]] > pivot:
                right -= 1
            if left >= right:
                break
            swap(left, right)
            left, right = left + 1, right - 1
        swap(left, high - 1)
        spans += [(low, left - 1), (left + 1, high)]
    return order
