"""Playing matches: in this process, in a window, in a supervised process and on workers."""
