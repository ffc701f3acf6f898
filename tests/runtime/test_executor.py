import os

import pytest
from clusters import Evaluator

from tiltyard.core._errors import InputError
from tiltyard.runtime._executor import choose_workers, execute
from tiltyard.runtime._pool import CHUNKS_PER_CONNECTION, MAX_CHUNK_JOBS

PID = "__import__('os').getpid()"


def test_one_worker_is_this_process():
    assert list(execute(Evaluator(), ["2", PID])) == [2, os.getpid()]


def test_several_workers_do_each_job_once_and_take_few_ahead():
    taken, done, lead = [], [], 0
    jobs = (taken.append(job) or f"{job}, {PID}" for job in range(10_000))
    for job, process in execute(Evaluator(), jobs, workers=2):
        assert process != os.getpid()
        lead = max(lead, len(taken) - len(done))
        done.append(job)
    assert sorted(done) == taken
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


def test_a_slow_job_holds_no_finished_one_back(tmp_path):
    gate = tmp_path / "gate"
    is_open = f"__import__('os').path.exists({str(gate)!r})"
    last = f"any({is_open} or __import__('time').sleep(0.05) for _ in range(1200)) or 'gave up'"
    seen = []
    for result in execute(Evaluator(), ["0"] * 300 + [last], workers=2):
        seen.append(result)
        if len(seen) == 300:
            gate.touch()
    assert seen == [0] * 300 + [True]
