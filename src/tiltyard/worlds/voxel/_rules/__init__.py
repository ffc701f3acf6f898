"""The voxel world's rules, as kernels over a table with one row for each world.

worlds = new_world(start, target, max_steps=500)    # state.py
step_worlds(worlds, WALKING[[FORWARD]])             # rules.py, commands.py
worlds["grid"], worlds["reward"], worlds["is_finished"], poses(worlds)
render_worlds(worlds, frames)                       # camera.py
"""
