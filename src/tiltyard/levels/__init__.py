"""CPPN2GAN's method: MAP-Elites over generated Mario levels and Zelda dungeons."""
