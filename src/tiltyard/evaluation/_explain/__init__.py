"""Finding the step at which a failed episode was lost."""
