"""Opening an output, with each kind of state, and the store of results by job."""

from contextlib import contextmanager

import numpy as np
import pytest
from clusters import Evaluator

from tiltyard.core._errors import InputError
from tiltyard.core._weights import Checkpoint, save_arrays
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._output import open_output

SETTINGS = {"steps": 200, "shape": (2, 3)}


@contextmanager
def checkpoint_in(output, settings=SETTINGS, **options):
    new = Checkpoint("state.npz", "toy checkpoint", settings)
    with open_output(output, new, "toy", **options) as checkpoint:
        if not checkpoint.is_resumed:
            checkpoint.save({"weights": np.arange(3)}, done=7)
        yield checkpoint


@contextmanager
def store_in(output, settings=SETTINGS, **options):
    with (
        JobStore.draft(settings=settings) as draft,
        open_output(output, draft, "toy", **options) as store,
    ):
        yield store


@pytest.fixture(params=[checkpoint_in, store_in])
def opened(request):
    return request.param


def touch(opened, *arguments, **options):
    with opened(*arguments, **options):
        pass


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_only_the_same_settings_resume(opened, tmp_path):
    touch(opened, tmp_path)
    touch(opened, tmp_path)
    with pytest.raises(InputError, match=r"toy was made with other settings: steps=200, not 400\."):
        touch(opened, tmp_path, SETTINGS | {"steps": 400})
    with pytest.raises(InputError, match=r"steps=200, not None\n  seed=None, not 1\n"):
        touch(opened, tmp_path, {"shape": (2, 3), "seed": 1}, may_change=["shape"])
    touch(opened, tmp_path, SETTINGS | {"steps": 400}, may_change=["steps"])


def test_a_command_may_compare_in_its_own_way(opened, tmp_path):
    def differences(stored, new):
        yield f"{stored.about()['settings']['steps']} and {new.about()['settings']['steps']}"

    touch(opened, tmp_path, differences=differences)
    with pytest.raises(InputError, match="200 and 1"):
        touch(opened, tmp_path, {"steps": 1}, differences=differences)


def test_another_file_is_left_alone_unless_the_state_is_there(opened, tmp_path):
    (tmp_path / "curves.csv").write_text("mine")
    with pytest.raises(InputError, match=r"curves\.csv: the toy would write here"):
        touch(opened, tmp_path, writes=["curves.csv"])
    assert names(tmp_path) == ["curves.csv"]
    touch(opened, tmp_path)
    touch(opened, tmp_path, writes=["curves.csv"])


def test_a_state_file_that_is_not_ours_is_left_alone(opened, tmp_path):
    for name in ("state.npz", JobStore.file_name):
        (tmp_path / name).write_text("mine " * 100)
    with pytest.raises(InputError):
        touch(opened, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine " * 100] * 2


@pytest.mark.parametrize(("name", "beside"), [("out", False), ("model.npz", True)])
def test_an_output_has_one_writer_at_a_time(opened, tmp_path, name, beside):
    with opened(tmp_path / name, beside=beside):
        for _ in ("refused", "and still locked"):
            with pytest.raises(InputError, match="another run is writing"):
                touch(opened, tmp_path / name, beside=beside)
    touch(opened, tmp_path / name, beside=beside)


def test_a_single_file_has_its_checkpoint_beside_it(tmp_path):
    touch(checkpoint_in, tmp_path / "model.npz", beside=True)
    assert names(tmp_path) == ["state.npz"]
    with checkpoint_in(tmp_path / "model.npz", beside=True) as checkpoint:
        assert checkpoint.arrays["weights"].tolist() == [0, 1, 2]
        assert checkpoint.about()["done"] == 7
        with pytest.raises(InputError, match=r"state\.npz: .* damaged"), checkpoint.restoring():
            checkpoint.arrays["biases"]


def test_an_old_format_is_migrated_once(tmp_path):
    calls = []

    def migrate(folder):
        calls.append(folder)
        save_arrays(folder / "state.npz", "toy checkpoint", {}, {"settings": SETTINGS, "done": 3})

    for _ in range(2):
        with checkpoint_in(tmp_path, migrate=migrate) as checkpoint:
            assert checkpoint.about()["done"] == 3
    assert calls == [tmp_path]


class Doubler:
    def __init__(self, fails_at=None):
        self.done, self.fails_at = [], fails_at

    def do(self, job):
        if job == self.fails_at:
            raise KeyboardInterrupt
        self.done.append(job)
        return (job, 2 * job)

    def close(self):
        pass


def test_only_jobs_without_a_stored_result_are_run(tmp_path):
    jobs = [(f"job {n}", n) for n in (4, 3, 2, 1)]
    with store_in(tmp_path) as store, pytest.raises(KeyboardInterrupt):
        list(store.run(Doubler(fails_at=2), jobs))
    with store_in(tmp_path) as store:
        del store["job 4"]
        results = list(store.run(worker := Doubler(), jobs))
    assert worker.done == [4, 2, 1]
    assert results == [(key, [n, 2 * n]) for key, n in jobs]


def test_results_from_several_workers_come_in_the_order_of_the_jobs():
    jobs = [("slow", "__import__('time').sleep(0.5) or 0"), *((n, n) for n in "123456")]
    with JobStore.draft() as store:
        results = store.run(Evaluator(), jobs, workers=2, receive=lambda number: -number)
        assert [result for _, result in results] == [0, -1, -2, -3, -4, -5, -6]
