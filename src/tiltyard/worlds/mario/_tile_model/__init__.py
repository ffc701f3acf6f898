"""CPPN2GAN's tile model, by which evolution measures levels."""
