"""The endings that both physics have."""

from tiltyard.core._task import Ending

FELL = Ending("fell in a pit", is_fatal=True)
TRAPPED = Ending("trapped with no way to the exit", is_fatal=True)
