"""The dataset pipeline: infer what a program needs, prepare a scene, run it and write it out."""
