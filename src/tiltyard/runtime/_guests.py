"""What runs inside a dask worker: hosts for the commands that use it, one for each thread.

Jobs never run in the dask worker itself. So its threads and environment cannot change a result,
commands cannot disturb each other, and a crash costs the cluster nothing.
"""

import shutil
import tempfile
import threading
import time

import distributed

from tiltyard.runtime._host import PIECE_S, Host, News, Resident

LEASE_S = 15.0  # a host that nobody asks after for so long belongs to a command that was killed
MAX_VISIT_S = 5.0

_guests: dict[str, "_Guest"] = {}  # by lane


class _Guest:
    def __init__(self, lane: str, resident: Resident) -> None:
        worker = distributed.get_worker()
        # For the copies of what was sent, which a host that is killed cannot remove itself.
        scratch = tempfile.mkdtemp(prefix="tiltyard-", dir=worker.local_directory)
        self.host = Host(resident._replace(environment=resident.environment | {"TMPDIR": scratch}))
        self.last_visit = time.monotonic()
        self.is_dismissed = threading.Event()

        def is_expected() -> bool:  # the visit may be waiting behind other people's tasks
            return any(lane in str(key) for key in list(worker.state.tasks))

        def watch() -> None:
            while not self.is_dismissed.wait(LEASE_S / 10):
                if time.monotonic() > self.last_visit + LEASE_S and not is_expected():
                    break
            if _guests.get(lane) is self:
                del _guests[lane]
            self.host.stop()
            shutil.rmtree(scratch, ignore_errors=True)

        threading.Thread(target=watch, daemon=True).start()


def visit(lane: str, resident: Resident | None, piece: bytes | None) -> News | None:
    """Start a host and give it a piece, as asked, then wait for news. None: there is no host."""
    if resident is not None:
        dismiss([lane])
        _guests[lane] = _Guest(lane, resident)
    guest = _guests.get(lane)
    if guest is None or (piece is not None and not guest.host.is_alive()):
        return None
    if piece is not None:
        guest.host.give(piece)
    deadline = time.monotonic() + MAX_VISIT_S
    while True:
        news = guest.host.news(2.5 * PIECE_S)
        guest.last_visit = time.monotonic()
        if news.results or news.ending or guest.last_visit > deadline:
            return news


def dismiss(lanes: list[str]) -> None:
    for lane in lanes:
        if guest := _guests.get(lane):
            guest.is_dismissed.set()
