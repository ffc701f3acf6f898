"""The voxel world: coloured blocks in a build zone, after the IGLU gridworld."""
