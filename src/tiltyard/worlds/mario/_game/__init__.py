"""The physics of the Mario AI Framework 0.8.0, tick for tick."""
