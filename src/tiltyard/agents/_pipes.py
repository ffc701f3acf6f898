"""A child's standard input and output, which never block the caller past a time-out.

A thread waits on each pipe, since Windows can neither select on pipes nor, before Python 3.12,
make them non-blocking. Each thread owns its end, so none is closed during a read or a write.
"""

import os
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from tiltyard.runtime._process import Child

_CHUNK_BYTES = 2**16
_MAX_UNREAD_CHUNKS = 32  # then the child has to wait, as it would on a full pipe
_PAUSE_S = 0.002


class Pipes:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()  # None closes the pipe
        self._sent: SimpleQueue[None] = SimpleQueue()  # an entry for each finished write
        self._unread: SimpleQueue[bytes] = SimpleQueue()
        self._has_stopped = threading.Event()
        descriptor = os.dup(child.input.fileno())
        child.input.close()
        threading.Thread(target=self._write, args=[descriptor], daemon=True).start()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, data: bytes) -> None:
        """Start writing."""
        self._unsent.put(data)

    def wait_until_sent(self, timeout_s: float) -> bool:
        """Tell whether one more write has finished, or has found the pipe closed."""
        try:
            self._sent.get(timeout=timeout_s)
        except Empty:
            return False
        return True

    def receive(self, timeout_s: float) -> bytes | None:
        """Return the next chunk of output: empty at its end, and None if none comes in time."""
        try:
            return self._unread.get(timeout=timeout_s)
        except Empty:
            return None

    def count_unread(self) -> int:
        return self._unread.qsize()

    def stop(self, patience_s: float = 0.0) -> str:
        """Close the child's input, give it time to exit, then kill it. Return how it ended."""
        self._unsent.put(None)
        try:
            return self._child.stop(patience_s=patience_s)
        finally:
            self._has_stopped.set()

    def _write(self, descriptor: int) -> None:
        with suppress(OSError), os.fdopen(descriptor, "wb") as pipe:
            while (data := self._unsent.get()) is not None:
                with suppress(OSError):  # reading will show what became of the child
                    pipe.write(data)
                    pipe.flush()
                self._sent.put(None)

    def _read(self) -> None:
        with self._child.output as pipe, suppress(OSError):
            while self._wait_for_room() and (chunk := os.read(pipe.fileno(), _CHUNK_BYTES)):
                self._unread.put(chunk)
        self._unread.put(b"")

    def _wait_for_room(self) -> bool:
        while self._unread.qsize() >= _MAX_UNREAD_CHUNKS:
            if self._has_stopped.wait(_PAUSE_S):
                return False
        return True
