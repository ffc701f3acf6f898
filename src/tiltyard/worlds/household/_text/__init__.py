"""The household as a language model meets it, and an expert that plays it so."""
