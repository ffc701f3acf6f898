"""Calling an object in a worker process."""

import queue
from contextlib import ExitStack

import pytest
from clusters import Evaluator

from tiltyard.runtime._process import WorkerCrashError, WorkerProcess, WorkerSpec


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(spec=None, **options):
            process = WorkerProcess(spec or WorkerSpec.of(Evaluator), **options)
            stack.callback(process.stop)
            return process

        yield start


def evaluate(process, expression):
    process.send("do", expression)
    return process.receive()


def test_an_error_comes_back_and_the_process_goes_on(start):
    process = start()
    with pytest.raises(ZeroDivisionError) as raised:
        evaluate(process, "1 / 0")
    assert "clusters.py" in raised.value.__notes__[0]
    assert evaluate(process, "print('not a reply') or 3") == 3
    assert process.stop() == "exited with status 0"


def test_an_error_of_another_kind_ends_the_process(start):
    process = start(WorkerSpec.of(Evaluator)._replace(errors=(KeyError,)))
    with pytest.raises(WorkerCrashError, match="exited with status 1"):
        evaluate(process, "1 / 0")


def test_an_error_in_building_the_object_is_raised_by_the_call(start):
    with pytest.raises(ValueError, match="invalid literal"):
        evaluate(start(WorkerSpec.of(int, "one")), "")


def test_the_ready_queue_names_who_has_answered_or_died(start):
    ready = queue.SimpleQueue()
    stuck, quick = start(ready=ready), start(ready=ready)
    stuck.send("do", "__import__('time').sleep(600)")
    quick.send("do", "1")
    assert ready.get() is quick and quick.receive() == 1
    quick.send("do", "__import__('os')._exit(3)")
    with pytest.raises(WorkerCrashError, match="exited with status 3"):
        ready.get().receive()


def test_the_thread_settings_are_those_of_when_the_spec_was_made(start, monkeypatch):
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")
    for name in names:
        monkeypatch.delenv(name, raising=False)
    spec = WorkerSpec.of(Evaluator)
    for name in names:
        monkeypatch.setenv(name, "7")
    assert evaluate(start(spec), f"[*map(__import__('os').getenv, {names})]") == ["1", None]
