"""Child processes that cannot outlive this one, even if it is killed.

They are fresh interpreters. Unlike `multiprocessing`'s, they do not run the user's script again,
so that needs no `if __name__ == "__main__"`.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

_START = """
import importlib, json, sys
sys.path[:], module, function, arguments = json.loads(sys.argv.pop())
getattr(importlib.import_module(module), function)(*arguments)
"""
# Its input ends when we close it or die. A thread in the child would not do: that never gets
# its turn while the child is stuck in compiled code.
_GUARD = """
import os, sys
sys.stdin.buffer.read()
try:
    getattr(os, "killpg", os.kill)(int(sys.argv[1]), 9)
except OSError:
    pass
for path in sys.argv[2:]:
    os.remove(path)
"""


class Child:
    """Runs `target(*arguments)` with our `sys.path`, or a command, with pipes to talk to it.

    The user's variables win over `environment`, but not over `overrides`. The file `scratch` is
    deleted when it ends.
    """

    def __init__(
        self,
        target: Callable[..., None] | list[str],
        *arguments: str,
        environment: Mapping[str, str] = {},
        overrides: Mapping[str, str] = {},
        folder: os.PathLike[str] | None = None,
        scratch: str | None = None,
    ) -> None:
        if callable(target):
            call = [list(map(str, sys.path)), target.__module__, target.__name__, arguments]
            target = [sys.executable, "-P", "-u", "-c", _START, json.dumps(call)]
        # In a session of its own, it misses our Ctrl-C and can be ended with all that it starts.
        self._process = subprocess.Popen(
            target,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**environment, **os.environ, **overrides},
            start_new_session=True,
        )
        guarded = [str(self._process.pid), *filter(None, [scratch])]
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD, *guarded],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self, *, patience_s: float = 0.0) -> str:
        """Close its input, give it time to leave, then kill it. Return how it ended."""
        with suppress(OSError):
            self.input.close()
        try:
            self._process.wait(patience_s)
        except subprocess.TimeoutExpired:
            pass
        finally:
            if self._guard.returncode is None:
                self._guard.communicate()
            self._process.kill()
        status = self._process.wait()
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"


def take_standard_streams() -> tuple[int, int]:
    """In a child, return private copies of its pipes. From then on, printing goes to stderr."""
    pipes = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes
