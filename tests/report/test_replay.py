from pathlib import Path

import pytest
from PIL import Image

from tiltyard.cli._main import main


@pytest.fixture
def replay(capsys):
    """Run the command; return its status, the path it printed, and its message."""

    def run(folder, *arguments):
        status = main(["replay", str(folder), "--size", "100", *map(str, arguments)])
        printed = capsys.readouterr()
        return status, Path(printed.out.strip()), printed.err

    return run


def test_the_default_is_the_first_failure_on_a_solvable_task(make_run, replay):
    run = make_run()
    status, path, message = replay(run)
    assert (status, message) == (0, "corridor/00001: timid, episode 0, failed\n")
    assert path == run / "replays" / "corridor_00001-timid-0.gif"


def test_the_gif_follows_the_chosen_actions(make_run, replay):
    run = make_run(episodes=2)

    def frames(*arguments):
        with Image.open(replay(run, "--task", "00001", *arguments)[1]) as gif:
            return gif.n_frames

    assert (
        frames("--agent", "timid")
        > frames("--agent", "Walker ", "--episode", 1)
        == frames("--proof")
    )


@pytest.mark.parametrize(
    "typed",
    [
        "corridor/00004",
        "00004",
        "00004.yaml",
        "CORRIDOR\\00004",
        "./run/tasks/corridor/00004.yaml",
        "r/00004",
    ],
)
def test_a_task_is_found_as_people_type_it(make_run, replay, typed):
    assert replay(make_run(), "--task", typed)[2].startswith("corridor/00004: walker")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--task", "coridor/00004"], "Did you mean 'corridor/00004'?"),
        (["--task", "0003"], "fits 7 tasks"),
        (["--agent", "timd"], "Did you mean 'timid'?"),
        (["--episode", 3], "numbered from 0 to 0"),
        (["--task", "00003", "--proof"], "its verdict is impossible"),
        (["--agent", "crash"], "ended in an error (exited)"),
        (["--agent", "late"], "no episode by late yet"),
        (["-o", "walk.png"], "must end in .gif"),
    ],
)
def test_what_cannot_be_replayed_is_explained(make_run, replay, arguments, expected):
    run = make_run(
        agents={"timid": lambda *_: False, "crash": lambda *_: "exited", "late": lambda *_: None}
    )
    status, _, message = replay(run, *arguments)
    assert status == 1
    assert expected in message
    assert not (run / "replays").exists()


def test_imported_results_have_only_their_proofs(make_run, replay):
    run = make_run(with_actions=False)
    assert "measured elsewhere" in replay(run)[2]
    assert replay(run, "--proof")[2].startswith("corridor/00001: proof")


def test_only_our_own_replay_is_replaced(make_run, replay):
    run = make_run()
    first = replay(run)[1]
    assert replay(run)[:2] == (0, first)
    first.write_bytes(b"my edit")
    assert replay(run)[0] == replay(run, "-o", first)[0] == 1
    assert first.read_bytes() == b"my edit"


def test_names_cannot_leave_the_folder(make_run, replay):
    run = make_run([{"name": "é" * 200}], {"../../agents/mine.py:act": lambda *_: True})
    path = replay(run)[1]
    assert path.parent == run / "replays"
    assert path.is_file()
