"""Where older versions of `animalai` kept the environment."""
