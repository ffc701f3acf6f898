"""Commands on a real dask scheduler, whose workers cannot see the user's folder."""

import json
import os
import shutil
import signal
import socket
from pathlib import Path

import pytest
from clusters import Cluster, Evaluator, wait_for
from service_support import service, wanderers

from tiltyard.contest._service.communicator import SharedPool
from tiltyard.core._errors import InputError
from tiltyard.levels._store import ArchiveStore
from tiltyard.runtime._executor import execute, worker_pool

# It depends on the global generators and on the order of a set, and can be made to wait.
AGENT = """
import os, random, time
from habits import STEPS

def act(observation):
    while os.path.exists(f"{GATE}{observation['compass'][0]:.0f}"):
        open(f"{GATE}-{os.getpid()}", "w").close()
        time.sleep(0.05)
    return random.choice([1, 1, STEPS[next(iter(set(STEPS)))]])

act.env_options = {"compass": 1}
"""
RUN = "run 1.yaml 2.yaml 3.yaml 4.yaml -a mine.py:act -a random --episodes 5"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.first = cluster.add_worker("first", "--nthreads 1")  # under a nanny
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def both(lab, cluster):
    """Run a command here and on the cluster, with `{}` as its folder. Their rows must agree."""

    def run(line, status=0):
        here = lab.rows(f"{line.format('outA')} --json", status)
        there = lab.rows(f"{line.format('outB')} --json --scheduler {cluster.address}", status)
        assert here and json.dumps(here).replace("outA", "outB") == json.dumps(there)
        return there

    return run


def files(folder):
    paths = filter(Path.is_file, Path(folder).rglob("*"))
    return {p.relative_to(folder): p.read_bytes() for p in paths if p.suffix != ".sqlite"}


def test_exports_are_identical_however_the_work_is_done(lab, cluster, tmp_path):
    gate = tmp_path / "gate"
    for goal in range(1, 5):
        lab.task(f"{goal}.yaml", goal=goal)
    lab.write("mine.py", f"GATE = {str(gate)!r}\n{AGENT}")
    lab.write("habits.py", "STEPS = {f'way {n}': n % 3 for n in range(50)}")

    def export():
        rows = lab.command("export out"), lab.command("export out --steps")
        shutil.rmtree("out")
        return rows

    def count_held():
        return len([*tmp_path.glob("gate-*")])

    def held_at(goal):
        before = count_held()
        Path(f"{gate}{goal}").touch()
        process = lab.start(f"{RUN} -o out --scheduler {cluster.address}")
        wait_for(lambda: count_held() > before or process.poll() is not None)
        return process

    assert len(lab.rows(f"{RUN} -o out --json")) == 40
    expected = export()
    lab.command(f"{RUN} -o out --workers 2")
    assert export() == expected

    process = held_at(goal=1)
    doomed = cluster.add_worker("doomed", "--no-nanny --nthreads 2")  # it joins late
    wait_for(lambda: count_held() > 1)
    cluster.kill(doomed)
    Path(f"{gate}1").unlink()
    assert "distributed" not in process.communicate(timeout=120)[1] and process.returncode == 0
    assert export() == expected

    process = held_at(goal=3)
    wait_for(lambda: lab.rows("export out"))
    process.kill()
    process.wait()
    Path(f"{gate}3").unlink()
    assert "Resuming" in lab.command(f"{RUN} -o out")[2]
    assert export() == expected
    wait_for(lambda: not cluster.processes_on(cluster.first))  # the lease has run out
    wait_for(lambda: not [*(cluster.folder / "first").glob("*/*/tiltyard-*")])


def test_each_command_has_a_process_of_its_own_that_sees_nothing_of_ours(lab, cluster):
    path, job = Path(lab.task()).resolve(), "__import__('os').getpid()"
    with (
        worker_pool(Evaluator(), cluster.address) as one,
        worker_pool(Evaluator(), cluster.address) as two,
    ):
        [first], [second], [again] = one([job]), two([job]), one([job])
        assert first == again != second
        os.kill(second, signal.SIGKILL)
        assert [*two([job])] != [second]
        with pytest.raises(InputError, match=r"(?s)no such file.*on the worker first"):
            next(one([f"open({str(path)!r})"]))
    wait_for(lambda: not cluster.processes_on(cluster.first))


def test_tasks_are_checked(lab, both):
    assert len(both(f"check {lab.template()}")) == 4


def test_a_probe_finds_the_same(lab, both):
    walls = "!ProcList [20, 21, 22, 23, 24, 25]"
    lab.write("far.yaml", f"world: corridor\nlength: 30\ngoal: !ProcList [2, 15]\nwall: {walls}\n")
    lab.write("tired.py", "def act(observation): return int(observation['cell'][0] < 5)")
    rows = both("probe far.yaml -a tired.py:act --env max_steps=20 --budget 100 -o {}")
    assert "15" in rows[0]["rule"]


def test_a_dataset_is_built_and_verified(lab, both, cluster):
    lab.write("in/milk.txt", "Milk\n\n[Walk] <fridge> (1)\n[Open] <fridge> (1)\n")
    Path("in/picture.txt").write_bytes(b"\0\1\2")
    both(f"household dataset {Path('in').resolve()} --scene apartment1 -o {{}}")
    assert files("outA") == files("outB") and len(files("outB")) == 5
    next(Path("outB/state_list").rglob("*.json")).write_text("{}")
    line = "household dataset outB --verify --json"
    status, out, _ = lab.command(f"{line} --scheduler {cluster.address}")
    assert (status, out) == lab.command(line)[:2] and "graph_state_list" in out


def test_plans_are_scored(lab, both):
    lab.command("household apartment apartment1 -o own.json")
    lab.write("broken.json", "{")
    lab.write("cool.yaml", "scene: own.json\ngoal: [freezer OPEN]\n")
    starts = [{}, {"scene": "own.json"}, {"scene": "broken.json"}, {"task": "cool.yaml"}]
    rows = ({"program": ["Walk to fridge", "Open fridge"], **start} for start in starts)
    lab.write("plans.jsonl", "\n".join(map(json.dumps, rows)))
    rows = both("household score plans.jsonl --scene own.json", status=1)
    assert [row["reason"] for row in rows] == [None, None, "bad_scene", None]


def test_levels_are_evolved_and_compared(both, monkeypatch):
    def content(folder):
        with ArchiveStore.open(folder) as store:
            return [store.text(elite.number) for elite in store.history()], store.curve()

    monkeypatch.setattr("tiltyard.levels._compare.SYNC_EVALUATIONS", 15)
    small = "--segments 2 --initial 10 --batch 10 --evals 25 --scheme sum-dsl"
    both(f"levels evolve mario {small} -o {{}}-one")
    both(f"levels compare {small} --encoding cppn --seeds 1 -o {{}}")
    for name in ("-one", "/sum-dsl-cppn-0"):
        assert content(f"outA{name}") == content(f"outB{name}")


def test_contests_are_played(both, monkeypatch):
    monkeypatch.setattr("tiltyard.contest._evolution.evolution.PLAYOFF_SEEDS", 1)
    monkeypatch.setattr("tiltyard.contest._evolution.evolution.TRIAL_SEEDS", 2)
    short = "--config robostrike --env SimulationSteps=60"
    both(f"contest tournament {short} -o {{}}")
    both(f"contest evolve {short} --population 4 --generations 1 -o {{}}-trees")


def test_a_server_hands_its_matches_on(cluster, tmp_path):
    answers = []
    for name, workers in ("near", 1), ("far", cluster.address):
        (tmp_path / name).mkdir()
        with service(tmp_path / name, workers=workers) as servers:
            answers.append(servers.fitnesses(wanderers(4)))
            assert workers == 1 or cluster.processes_on(cluster.first)
    assert answers[0] == answers[1]


def test_voxel_models_travel(lab, both):
    lab.write("rows.jsonl", json.dumps({"instruction": "one", "target": [[0, -1, 0, 1]]}))
    lab.write("blocks.py", "ONE = [[0, -1, 0, 1]]")
    lab.write("model.py", "from blocks import ONE\ndef predict(text, blocks): return ONE")
    rows = both("voxel score rows.jsonl --model model.py:predict --builder scripted")
    assert rows[0]["f1"] == 1


@pytest.mark.parametrize("is_local", [True, False])
def test_a_job_that_kills_every_worker_is_given_up(cluster, is_local):
    done, jobs = [], ["1", "__import__('os').kill(__import__('os').getpid(), 9)", "2"]
    with pytest.raises(InputError, match=r"keep dying.*signal 9"):
        done += execute(Evaluator(), jobs, workers=2 if is_local else cluster.address)
    assert 1 in done


def test_other_versions_are_refused_by_name_at_the_start_or_later(lab, cluster):
    strangers = []
    try:
        with worker_pool(Evaluator(), cluster.address) as do_all:
            assert [*do_all(["1"])] == [1]
            strangers.append(cluster.add_worker("old", tiltyard="0.0.1"))
            with pytest.raises(InputError, match=r"worker old .* has Tiltyard 0\.0\.1"):
                [*do_all(["__import__('time').sleep(0.1)"] * 100)]
        strangers.append(cluster.add_worker("bare", tiltyard="none"))
        status, _, err = lab.command(f"check {lab.task()} --scheduler {cluster.address}")
        assert status == 1 and "worker old" in err and "worker bare" in err and "no Tiltyard" in err
    finally:
        for stranger in strangers:
            cluster.kill(stranger)


def test_an_address_where_nothing_answers(lab, monkeypatch):
    monkeypatch.setattr("tiltyard.runtime._cluster.CONNECT_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        for _ in ("a server of another kind", "then none"):
            status, _, err = lab.command(f"check {lab.task()} --scheduler {address}")
            assert status == 1 and err.count("\n") == 1 and "no dask scheduler answers" in err
            silent.close()


def test_a_scheduler_without_workers_and_then_a_lost_one(lab, tmp_path, monkeypatch):
    own = Cluster(tmp_path / "cluster")
    try:
        with monkeypatch.context() as patch:
            patch.setattr("tiltyard.runtime._cluster.NO_WORKERS_S", 1.5)
            with pytest.raises(InputError, match="no workers"):
                SharedPool(own.address)
        own.add_worker("only")
        line = f"run {lab.task(flaw='slow')} -a walker -o out"
        process = lab.start(f"{line} --episodes 100 --scheduler {own.address}")
        wait_for(lambda: Path("out/results.sqlite").exists() and lab.rows("export out"))
        own.kill(own.scheduler)
        err = process.communicate(timeout=120)[1]
        assert process.returncode == 1 and "was lost" in err.splitlines()[-2]
        assert len(err.splitlines()) == 3 and lab.rows("export out")
    finally:
        own.close()
