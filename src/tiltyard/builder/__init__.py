"""The voxel builder: from an instruction to blocks, and from blocks to actions."""
