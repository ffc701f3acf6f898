"""The versions of the worlds and games that other packages add, which workers must share."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import entry_points

from tiltyard.core._errors import InputError


def plugin_versions() -> dict[str, str]:
    """Return, by a name such as "the world corridor", its own version and its package's."""
    found = {}
    for kind in ("world", "game"):
        for point in entry_points(group=f"tiltyard.{kind}s"):
            if point.dist and point.dist.name != "tiltyard":
                with suppress(Exception):  # a broken one is reported where it is used
                    plugin = point.load()() if kind == "world" else point.load()
                    version = f"{plugin.version} of {point.dist.name} {point.dist.version}"
                    found[f"the {kind} {point.name}"] = version
    return found


def check_plugins(expected: Mapping[str, str]) -> None:
    """Refuse to work under other rules than the command's. One that is absent may not be needed."""
    here = plugin_versions() if expected else {}
    for name, version in expected.items():
        if here.get(name, version) != version:
            raise InputError(
                f"a worker has {name} in version {here[name]}, and this command has {version}. "
                "Install the same there, or stop the worker. Then repeat the command to resume."
            )
