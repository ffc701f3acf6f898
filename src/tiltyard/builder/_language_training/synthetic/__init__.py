"""Made-up instructions with known results, which teach what the real rows are too few for."""
