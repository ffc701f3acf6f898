"""Asynchronous PPO for the voxel builder: actors in processes of their own, and one learner."""
