"""The rules of the arena, as Numba kernels over explicit state."""
