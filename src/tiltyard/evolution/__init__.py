"""Evolving levels: generators, genomes and MAP-Elites. It never imports torch."""
