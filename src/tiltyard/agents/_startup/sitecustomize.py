"""Logs the files that a Python process opens. Every interpreter that an agent starts runs this.

That may be any Python from 3.8 on, without Tiltyard. `_watch.py` reads the log.
"""

from __future__ import annotations

import os
import sys

_ACCESS = {  # "use" may be reading or writing
    "ctypes.dlopen": "use",
    "sqlite3.connect": "use",
    "os.listdir": "list",
    "os.scandir": "list",
    "os.remove": "write",
    "os.rename": "write",
}
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL
_LIBRARY = os.path.dirname(os.path.dirname(os.__file__)) + os.sep


def _install(log: str) -> None:
    seen = set()

    def record(access: str, path: str) -> None:
        if path.startswith(_LIBRARY) and "site-packages" not in path:
            return
        changed = (
            os.stat(path).st_mtime_ns if access in ("read", "use") and os.path.exists(path) else 0
        )
        line = os.fsencode(f"{access} {changed} {path}\0")
        if line not in seen:
            seen.add(line)
            descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)  # an agent may close any we keep
            os.write(descriptor, line)
            os.close(descriptor)

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            flags = arguments[2] if isinstance(arguments[2], int) else 0
            access = "write" if flags & _WRITING else "use" if flags & os.O_RDWR else "read"
        elif event in _ACCESS:
            access = _ACCESS[event]
        else:
            return
        try:
            if access == "list" and "importlib" in sys._getframe(1).f_code.co_filename:
                return
            for path in arguments[: 2 if event == "os.rename" else 1]:
                if isinstance(path, (str, bytes, os.PathLike)) and path != log:
                    record(access, os.path.abspath(os.fsdecode(path)))
        except (OSError, ValueError):
            pass  # the agent's own call must go on

    sys.addaudithook(audit)


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own


if __name__ == "sitecustomize":
    if "TILTYARD_FILE_LOG" in os.environ and hasattr(sys, "addaudithook"):
        _install(os.environ["TILTYARD_FILE_LOG"])
    _run_the_hidden_sitecustomize()
