"""Hashes of the files that an agent opens, by which stored results are known to be current."""

from collections.abc import Mapping

from tiltyard.core._errors import InputError

ABSENT = "absent"  # it looked for the file in vain
WRITTEN = "written"  # by the agent itself, as a log or a cache is, so changes mean nothing


def merge_data_files(
    known: Mapping[str, str], new: Mapping[str, str], agent: str
) -> dict[str, str]:
    """Join hashes by path. Raise an InputError if a file has changed while the agent played."""
    merged = dict(known)
    for path, digest in new.items():
        earlier = merged.setdefault(path, digest)
        if WRITTEN in (earlier, digest):
            merged[path] = WRITTEN
        elif earlier != digest:
            cause = f"agent {agent}: its data has changed while it played ({path})."
            raise InputError(f"{cause} Restore the file to resume, or name another folder with -o.")
    return merged
