"""Training the models that turn an instruction into blocks."""
