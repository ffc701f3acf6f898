"""A full disk, and a second process on one folder: nothing finished is lost or damaged."""

import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

import tiltyard
from tiltyard.evaluation._store.store import Store
from tiltyard.levels._store import ArchiveStore
from tiltyard.runtime._output import lock_output

TANKS = " ".join(f"{name}=hunter" for name in "abcdef")


def episodes(folder):
    with Store.open(folder) as store:
        return list(store.episodes())


def elites(folder):
    with ArchiveStore.open(folder) as store:
        return [store.text(elite.number) for elite in store.history()]


def programs(folder):
    paths = (path for path in Path(folder).rglob("*.*") if path.parent != Path(folder))
    return sorted((path.relative_to(folder), path.read_bytes()) for path in paths)


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("line", "content", "room"),
    [
        ("run walls.yaml -a random --episodes 20", episodes, 300_000),
        (
            f"contest tournament {TANKS} --config robostrike --env SimulationSteps=30",
            episodes,
            130_000,
        ),
        ("levels evolve mario --segments 2 --initial 5 --batch 5 --evals 60", elites, 100_000),
        ("household dataset in --scene apartment1", programs, 1_500_000),
    ],
    ids=["run", "tournament", "evolution", "dataset"],
)
def test_a_full_disk_and_a_second_process(lab, line, content, room):
    lab.template()
    for name, steps in ("a", 1), ("b", 40):
        lab.write(f"in/{name}.txt", "Pace\n\n" + "[Walk] <fridge> (1)\n" * steps)
    assert lab.command(f"{line} -o whole")[0] == 0
    whole = content("whole")

    with files_limited_to(room):
        status, _, err = lab.command(f"{line} -o out")
    assert status == 1 and "out/" in err and "then repeat the command" in err
    kept = content("out")
    assert 0 < len(kept) < len(whole) and all(item in whole for item in kept)

    with lock_output(Path("out")):
        status, _, err = lab.command(f"{line} -o out")
    assert status == 1 and "another run is writing" in err and content("out") == kept

    assert lab.command(f"{line} -o out")[0] == 0
    assert content("out") == whole


def test_a_run_can_be_read_on_a_full_disk(lab):
    tiltyard.run(lab.template(), "random", "out")
    whole = episodes("out")
    with files_limited_to(4096):
        assert episodes("out") == whole


def test_a_run_resumes_after_its_projects_folder_is_renamed(lab):
    first = tiltyard.run(lab.task("before/a.yaml"), "random", "out")
    Path("before").rename("after")
    assert tiltyard.run("after/a.yaml", "random", "out") == first
