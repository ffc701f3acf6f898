"""Tournaments in a run's folder, and single matches, from the command line."""

import base64
import csv
import io
import json
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest
from PIL import Image
from scipy import stats
from support import unavailable

import tiltyard
from tiltyard.cli._main import main
from tiltyard.contest._games.config import load_config
from tiltyard.contest._matches import pool
from tiltyard.contest._matches.pool import match_pool
from tiltyard.contest._starters import gather_individuals, starter_files
from tiltyard.contest._tournaments.evaluation import evaluate
from tiltyard.contest._tournaments.rules import rules_from
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.runtime._output import lock_output

SHORT = ("--env", "SimulationSteps=120")
TANKS = ("--config", "robostrike", *SHORT)
RAISES = "def act(observation):\n    raise ValueError('no <b>fuel</b>')\n"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*words, status=0):
        found = main(list(map(str, words)))
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    return call


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def tournament(cli, *words, **how):
    return cli("contest", "tournament", *words, **how)


def test_the_leaderboard_is_that_of_the_evaluator(cli):
    board = rows(tournament(cli, *TANKS, "--system", "trueskill", "-o", "run", "--json"))
    config = load_config("robostrike", {"SimulationSteps": 120})
    individuals = gather_individuals([], config)
    with match_pool(config) as play:
        ranked = evaluate(len(individuals), rules_from(config), partial(play, individuals)).ranked()
    assert [(row["individual"], row["rating"], row["deviation"]) for row in board] == [
        (individuals[own.index].name, own.rating.mean, own.rating.deviation) for own in ranked
    ]
    assert board[0]["rating"] > board[-1]["rating"] > 0


def test_the_function_returns_the_commands_rows_and_resumes_its_folder(cli, capsys):
    flags = {"config": "robostrike", "env": {"SimulationSteps": 120}, "type": "Swiss", "seed": 4}
    board = tiltyard.tournament([], "call", **flags)
    assert capsys.readouterr() == ("", "")
    for folder in "call", "new":
        words = (*TANKS, "--type", "swiss", "--seed", 4, "--json", "-o", folder)
        assert rows(tournament(cli, *words)) == board
    assert "tiltyard contest tournament --config" in Path("new/report.html").read_text("utf-8")


def test_the_function_checks_its_keywords_and_warns_of_forfeits(cli):
    flags = {"config": "collector", "env": {"SimulationSteps": 120}}
    for bad in {"rounds": 0}, {"draw_tolerance": -1}, {"type": "swis"}, {"workers": 0}:
        with pytest.raises(tiltyard.InputError, match=next(iter(bad))):
            tiltyard.tournament("seeker", "run", **flags, **bad)
    with pytest.raises(TypeError, match="Did you mean 'rounds'"):
        tiltyard.tournament("seeker", "run", **flags, round=2)
    assert not Path("run").exists()
    Path("bad.py").write_text(RAISES)
    with pytest.warns(UserWarning, match="bad.py:act, 1 forfeit: .*fuel"):
        tiltyard.tournament("bad.py:act", "run", **flags)


def test_the_interval_of_a_mean_fitness_is_scipys(cli):
    (row,) = tiltyard.tournament("seeker", "run", config="collector", seeds_per_match=6)
    values = [line["fitness"] for line in rows(cli("export", "run"))]
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert row["low"] < row["high"] and (row["low"], row["high"]) == pytest.approx(interval)


def test_a_tournament_is_rated_as_the_table_of_its_games_is(cli):
    board = rows(tournament(cli, *TANKS, "--type", "round-robin", "-o", "run", "--json"))
    lines, games = rows(cli("export", "run")), ["first,second,score"]
    for first in (row for row in lines if row["seat"] == 0):
        (second,) = (row for row in lines if row["match"] == first["match"] and row["seat"])
        score = 0.5 + (first["passed"] - second["passed"]) / 2
        games.append(f"{first['agent']},{second['agent']},{score}")
    Path("games.csv").write_text("\n".join(games))
    rated = rows(cli("contest", "rate", "games.csv", "--json"))
    assert {row["individual"]: (row["rating"], row["low"], row["high"]) for row in board} == {
        row["player"]: pytest.approx((row["rating"], row["low"], row["high"])) for row in rated
    }
    assert "Bradley-Terry rating" in Path("run/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "measure"),
    [
        ("--config robostrike --system elo --type round-robin", "rating"),
        ("--config robostrike --evaluator tournament --type double-elimination", "win_share"),
        ("--config robostrike --env IncludedEnvironments=4_FFA --system weng-lin", "rating"),
        ("--config soccer --env IncludedEnvironments=2v2 --swap-seats", "bradley_terry"),
        ("--config collector --seeds-per-match 5", "fitness"),
    ],
)
def test_every_evaluator_gives_intervals(cli, words, measure):
    board = rows(tournament(cli, *words.split(), *SHORT, "-o", "run", "--json"))
    assert len(board) == 4 and {row["measure"] for row in board} == {measure}
    assert all(row["low"] <= row["value"] <= row["high"] for row in board)
    assert board[0]["low"] < board[0]["high"]
    assert "could not be drawn" not in Path("run/report.html").read_text("utf-8")


@pytest.mark.parametrize("flags", ["", "--system elo", "--evaluator tournament"])
def test_a_field_of_one_has_a_report(cli, flags):
    assert "hunter" in tournament(cli, "Hunter", *TANKS, *flags.split(), "-o", "run")
    assert cli("export", "run") == ""
    assert "no such match" in cli("replay", "run", status=1)


def test_an_interrupted_tournament_resumes_to_the_same_result(cli, monkeypatch):
    words = (*TANKS, "--type", "swiss", "--rounds", "3", "--json")
    whole = tournament(cli, *words, "-o", "whole")
    played, play_match = [], pool.play_match

    def tiring(*arguments):
        played.append(arguments)
        if len(played) == 4:
            raise KeyboardInterrupt
        return play_match(*arguments)

    monkeypatch.setattr(pool, "play_match", tiring)
    assert "3 of the matches are stored" in tournament(cli, *words, "-o", "cut", status=130)
    assert "unfinished" in Path(cli("report", "cut").strip()).read_text("utf-8")
    assert tournament(cli, *words, "-o", "cut") == whole
    assert len(played) == 6 + 1
    assert cli("export", "cut").replace("cut/", "whole/") == cli("export", "whole")


def test_a_folder_takes_only_its_own_tournament(cli):
    starters = starter_files("robostrike")
    shutil.copy(starters["hunter"], "mine.json")
    field = ("mine.json", "sniper")
    tournament(cli, *field, *TANKS, "-o", "run")
    before = cli("export", "run")
    for words, cause in [
        ((*field, *TANKS, "--seed", "1"), "seed=963852, not 1"),
        ((*field, *TANKS, "--env", "MaxAmmo=3"), "MaxAmmo=20"),
        ((*field, "raider", *TANKS), "raider is new"),
        ((*field[::-1], *TANKS), "another order"),
        (("--config", "soccer"), "game=robostrike, not soccer"),
    ]:
        assert cause in tournament(cli, *words, "-o", "run", status=1)
    with lock_output(Path("run")):
        assert "another run is writing" in tournament(cli, *field, *TANKS, "-o", "run", status=1)
    shutil.copy(starters["scavenger"], "mine.json")
    assert "mine has changed" in tournament(cli, *field, *TANKS, "-o", "run", status=1)
    assert cli("export", "run") == before


def test_runs_and_tournaments_do_not_mix(cli):
    Path("room.yaml").write_text(
        "!ArenaConfig\narenas:\n  0: !Arena\n    timeLimit: 5\n    items:\n"
        "    - !Item\n      name: GoodGoal\n"
    )
    run = ("run", "room.yaml", "--agent", "random", "--no-prove", "-o")
    tournament(cli, *TANKS, "-o", "matches")
    assert "holds a contest's tournament" in cli(*run, "matches", status=1)
    cli(*run, "tasks")
    assert "holds a run of agents" in tournament(cli, *TANKS, "-o", "tasks", status=1)
    assert "only a tournament" in cli("replay", "tasks", "--match", "r1m1", status=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("huntr sniper", "Did you mean 'hunter'?"),
        ("keyboard sniper", "needs a window"),
        ("hunter --env TargetGameObjects=Wall,Agent", "must begin with Agent,Wall"),
    ],
)
def test_a_bad_field_leaves_no_folder(cli, words, cause):
    assert cause in tournament(cli, *words.split(), *TANKS, "-o", "run", status=1)
    assert not Path("run").exists()


def test_a_forfeit_is_stored_and_the_store_is_enough(cli):
    Path("bad.py").write_text(RAISES)
    words = ("hunter", "sniper", "bad.py:act", *TANKS, "--type", "round-robin")
    board = rows(tournament(cli, *words, "--rounds", "1", "-o", "run", "--json"))
    assert [row["forfeits"] for row in board] == [0, 0, 2]
    assert board[-1]["fitness"] == 1000
    page = Path("run/report.html").read_text("utf-8")
    assert "no &lt;b&gt;fuel" in page
    Path("bad.py").unlink()
    Path("moved").mkdir()
    shutil.copy("run/results.sqlite", "moved")
    assert Path(cli("report", "moved").strip()).read_text("utf-8") == page

    exported = rows(cli("export", "run"))
    assert len(exported) == 6 and Path(exported[0]["path"]).is_file()
    (finished,) = (row for row in exported if row["agent"] == "hunter" and row["steps"])
    assert finished["fitness"] in [row["fitness"] for row in board]
    for row in exported:
        (rival,) = (o for o in exported if o["match"] == row["match"] and o is not row)
        assert row["opponents"] == [rival["agent"]] and row["seat"] == 1 - rival["seat"]
        assert -row["reward"] == row["fitness"] == pytest.approx(sum(row["terms"].values()))
        assert row["passed"] == (row["fitness"] < rival["fitness"])
    table = list(csv.DictReader(io.StringIO(cli("export", "run", "--format", "csv"))))
    assert [float(line["term.Forfeit"]) > 0 for line in table] == [
        bool(row["error"]) for row in exported
    ]
    assert "by match" in cli("export", "run", "--steps", status=1)


def test_a_forfeit_never_improves_a_mean_fitness(cli):
    Path("mine.py").write_text(
        "def idle(observation):\n    return {}\n"
        "class Quits:\n"
        "    def reset(self, seed):\n        self.quits = seed > 2**30\n"
        "    def act(self, observation):\n        assert not self.quits\n        return {}\n"
    )
    words = ("idle=mine.py:idle", "quits=mine.py:Quits", "--config", "collector", *SHORT)
    words += ("--env", "TimePenalty=5000", "--seeds-per-match", 6)  # over the usual penalty
    idle, quits = rows(tournament(cli, *words, "-o", "run", "--json"))
    assert (idle["individual"], idle["forfeits"]) == ("idle", 0) and 0 < quits["forfeits"] < 6
    assert quits["fitness"] == pytest.approx(quits["value"]) and quits["fitness"] > idle["fitness"]


@pytest.mark.parametrize("changed", ["weights.txt", "contest_helper.py"])
def test_a_script_does_not_resume_with_other_data_or_modules(cli, changed):
    Path("weights.txt").write_text("1")
    Path("contest_helper.py").write_text("TURN = 1")
    Path("mine.py").write_text(
        "from contest_helper import TURN\n"
        "def act(observation):\n"
        "    move = int(open('weights.txt').read())\n"
        "    return {'moveForwardDirection': move, 'rotateDirection': TURN}\n"
    )
    words = ("mine.py:act", "sniper", *TANKS, "-o", "run", "--json")
    assert tournament(cli, *words) == tournament(cli, *words)
    Path(changed).write_text(Path(changed).read_text().replace("1", "2 "))
    assert "has changed" in tournament(cli, *words, status=1)


def test_the_folder_holds_no_keys_or_absolute_paths(cli, tmp_path):
    key = "sk-0123456789abcdefghijklmnop"
    Path("bad.py").write_text(f"def act(observation):\n    raise OSError('{key} {tmp_path}/a')\n")
    words = (
        f"{tmp_path}/bad.py:act",
        "sniper",
        *TANKS,
        "--env",
        f"IndividualsSourceJSON={tmp_path}",
    )
    tournament(cli, *words, "-o", tmp_path / "run")
    with ContestStore.open(Path("run")) as store:
        script = store.individual("bad.py:act")["controllers"][0]
    held = [file.read_bytes() for file in Path("run").rglob("*.*")]
    held += [json.dumps(script).encode(), *map(base64.b64decode, script["files"].values())]
    assert b"OSError" in Path("run/report.html").read_bytes()
    assert not any(key.encode() in data or bytes(tmp_path) in data for data in held)


@pytest.mark.parametrize("output", ["fig.pdf", "run/results.sqlite", "run"])
def test_a_report_is_written_only_as_html(cli, output):
    tournament(cli, "hunter", *TANKS, "-o", "run")
    assert re.search(r"is \.html|is a folder", cli("report", "run", "-o", output, status=1))
    assert not Path("fig.pdf").exists()


@pytest.mark.parametrize(
    "command",
    [
        "contest tournament hunter --config robostrike -o board.html",
        "contest evolve --config collector --population 4 --generations 1 -o best.json",
        "contest convert hunter -o tree.yaml",
        "levels evolve mario --evals 1 -o page.html",
        "levels compare --scheme sum-dsl --seeds 1 --evals 1 -o table.csv",
        "levels train mario levels -o generator.npz",
        "voxel train-policy --steps 1 --trial 0 -o policy.npz",
    ],
)
def test_a_folder_is_not_made_under_a_files_name(cli, command):
    assert "the output is a folder" in cli(*command.split(), status=1)
    assert not any(Path().iterdir())


def test_a_replay_is_the_match_that_was_played(cli):
    tournament(cli, "hunter", "raider", *TANKS, "-o", "run")
    first, second = rows(cli("export", "run"))
    replay = cli("replay", "run", "--match", "R1M1", "--size", 64).strip()
    words = (first["agent"], second["agent"], "--config", first["path"], "--seed", first["seed"])
    again = rows(cli("contest", "play", *words, "--size", 64, "--json"))
    assert [row["terms"] for row in again] == [first["terms"], second["terms"]]
    with Image.open(replay) as stored, Image.open(again[0]["path"]) as fresh:
        assert stored.n_frames == fresh.n_frames > 30
    assert "Did you mean 'hunter'" in cli("replay", "run", "--agent", "hunt", status=1)


def test_play_fills_the_seats(cli):
    out = cli("contest", "play", "hunter", *TANKS, "--size", 64)
    assert "SurvivalBonus" in out and Path("robostrike-hunter-v-hunter.gif").is_file()
    three = ("hunter", "sniper", "raider")
    assert "takes 2 individuals, not 3" in cli("contest", "play", *three, *TANKS, status=1)
    Path("mine.gif").write_text("mine")
    assert "did not write" in cli("contest", "play", *TANKS, "-o", "mine.gif", status=1)


def test_the_keyboard_steers_its_seat(cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    try:
        from tiltyard.report._play import Window, pygame
    except ImportError:
        unavailable("pygame is not installed")
    script, show = [], Window.show

    def press(window, *shown):
        show(window, *shown)
        if key := script.pop(0):
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))

    def explored(key):
        script[:] = [None, key, *[None] * 19, pygame.K_ESCAPE]
        mine, _ = rows(cli("contest", "play", "keyboard", "sniper", *TANKS, "--size", 64, "--json"))
        assert mine["steps"] == 40
        return -mine["terms"]["SectorExploration"]

    monkeypatch.setattr(Window, "show", press)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    assert explored(pygame.K_w) > explored(pygame.K_q)


@pytest.mark.parametrize(
    ("game", "term"),
    [
        ("robostrike", "MissilesFiredAccuracy"),
        ("soccer", "PassesToOponentGoal"),
        ("collector", "TargetsAcquired"),
    ],
)
def test_the_starters_really_play(game, term):
    config = load_config(game)
    individuals = gather_individuals([], config)
    with match_pool(config) as play:
        standings = evaluate(4, rules_from(config, seeds_per_match=2), partial(play, individuals))
    assert all(own.mean_terms[term] < -20 for own in standings.individuals)


def test_the_tour_runs_as_written(cli):
    page = (Path(__file__).parents[2] / "docs/contest.md").read_text("utf-8")
    for game in "robostrike", "soccer", "collector":
        assert all(f"`{name}`" in page for name in starter_files(game))
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    for line in lines:
        assert cli(*shlex.split(line)[1:], *(SHORT if " contest " in line else ()))
    assert len(lines) == 5
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
