import os
import threading

import pytest

from tiltyard.core._errors import InputError
from tiltyard.runtime._executor import choose_workers, execute
from tiltyard.runtime._pool import CHUNKS_PER_CONNECTION, MAX_CHUNK_JOBS


@pytest.fixture
def worker(tmp_path, monkeypatch):
    """A worker from a module that other processes can import."""
    (tmp_path / "squarer.py").write_text(
        "import os\n"
        "class Squarer:\n"
        "    def do(self, job): return job * job, os.getpid()\n"
        "    def close(self): pass\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    return __import__("squarer").Squarer()


def test_one_worker_is_this_process(worker):
    assert list(execute(worker, [2, 3])) == [(4, os.getpid()), (9, os.getpid())]


def test_several_workers_do_each_job_once_and_take_few_ahead(worker):
    taken, squares, lead = [], [], 0
    jobs = (taken.append(job) or job for job in range(20_000))
    for square, process in execute(worker, jobs, workers=2):
        assert process != os.getpid()
        lead = max(lead, len(taken) - len(squares))
        squares.append(square)
    assert sorted(squares) == [job * job for job in range(20_000)]
    assert 2 * CHUNKS_PER_CONNECTION < lead <= 2 * CHUNKS_PER_CONNECTION * MAX_CHUNK_JOBS


def test_too_many_workers_are_refused():
    with pytest.raises(InputError, match="from 1 to 256"):
        choose_workers(10_000)


@pytest.mark.parametrize("given", [" TCP://node-1:8786/ ", "node-1:8786", "node-1"])
def test_an_address_may_be_spelt_in_several_ways(given):
    assert choose_workers(1, given) == "tcp://node-1:8786"


@pytest.mark.parametrize("given", ["", "4", "http://node:8787", "node:port", "node:70000", "a b"])
def test_a_malformed_address_is_refused(given):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        choose_workers(1, given)


def test_a_slow_job_holds_no_finished_one_back(tmp_path, monkeypatch):
    (tmp_path / "staller.py").write_text(
        "import os, time\n"
        "class Staller:\n"
        "    def do(self, job):\n"
        "        while job >= 300 and not os.path.exists('go'): time.sleep(0.01)\n"
        "        open(f'done/{job}', 'w').close()\n"
        "        return job\n"
        "    def close(self): pass\n"
    )
    (tmp_path / "done").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    seen, was_held_back = [], []

    def give_up():
        was_held_back.append(len(seen) < len(list(tmp_path.glob("done/*"))))
        (tmp_path / "go").touch()

    timer = threading.Timer(3, give_up)
    for job in execute(__import__("staller").Staller(), range(400), workers=2):
        if not seen:
            timer.start()
        seen.append(job)
    assert was_held_back == [False] and sorted(seen) == list(range(400))
