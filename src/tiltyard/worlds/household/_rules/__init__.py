"""The verbs as Numba kernels, over a graph held in arrays."""
