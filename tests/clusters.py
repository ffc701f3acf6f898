"""A real dask cluster on 127.0.0.1, started as a user would start one."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import toy_world

# Runs first in each of the cluster's processes, and in all that they start.
SITE = """
import os, sys

def hide_the_users_disk(event, arguments):
    if event in ("open", "os.mkdir", "sqlite3.connect") and "/lab/" in str(arguments[0]):
        if not str(arguments[0]).startswith(os.environ["OWN_FOLDER"]):
            raise FileNotFoundError(2, "This machine has no such file", arguments[0])

sys.addaudithook(hide_the_users_disk)
if os.environ["OWN_TILTYARD"] == "none":
    sys.modules["tiltyard"] = None
elif os.environ["OWN_TILTYARD"]:
    import tiltyard
    tiltyard.__version__ = os.environ["OWN_TILTYARD"]
"""


class Evaluator:
    """A worker for the executor, whose jobs are the tests' own expressions."""

    def do(self, job):
        return eval(job)

    def close(self):
        pass


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    """Its processes cannot open anything in a folder named `lab`. Its scheduler has no Tiltyard."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        toy_world.install(folder / "site")
        (folder / "site" / "sitecustomize.py").write_text(SITE)
        flags = "--port 0 --no-dashboard --scheduler-file address.json"
        self.scheduler = self._start(f"scheduler {flags}", tiltyard="none")
        file = folder / "address.json"
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, name, flags="--no-nanny --nthreads 1", tiltyard=""):
        own = f"--name {name} --no-dashboard --local-directory {self.folder / name} {flags}"
        process = self._start(f"worker {self.address} {own}", tiltyard)
        log = self.folder / f"{len(self.processes)}.log"
        wait_for(lambda: "Registered to" in log.read_text())
        return process

    def processes_on(self, worker):
        """Return the processes that commands keep on a worker."""
        found = []
        for child in psutil.Process(worker.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child] * ("tiltyard.runtime._process" in " ".join(child.cmdline()))
        return found

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def close(self):
        for process in self.processes:
            if process.returncode is None:
                self.kill(process)

    def _start(self, line, tiltyard):
        local = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0"
        paths = os.pathsep.join([str(self.folder / "site"), str(Path(toy_world.__file__).parent)])
        own = {"PYTHONPATH": paths, "OWN_FOLDER": str(self.folder), "OWN_TILTYARD": tiltyard}
        with (self.folder / f"{len(self.processes) + 1}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *f"{line} {local}".split()],
                cwd=self.folder,
                env=os.environ | own | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"},
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process
