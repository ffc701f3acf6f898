"""Where a scene's things are in space, and pictures of them."""
