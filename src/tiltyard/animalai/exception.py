"""The exceptions that scripts written for ML-Agents catch."""


class UnityException(Exception):  # noqa: N818
    """The base of the others."""


class UnityEnvironmentException(UnityException):
    """The environment was used after it had been closed."""


class UnityActionException(UnityException):
    """An action or a behaviour's name does not fit the environment."""
