import base64
import html
import json
import re
import shutil
import zlib

import pytest
import toy_world

import tiltyard
from tiltyard.cli._main import main
from tiltyard.evaluation._analysis.outcomes import Outcomes, summarise
from tiltyard.evaluation._store.store import Store
from tiltyard.report import _labels, _packing, _replays, _report
from tiltyard.report._report import write_report


def section(folder, name):
    """Return the text of one of the report's sections, with single spaces."""
    page = write_report(folder).read_text(encoding="utf-8")
    [markup] = re.findall(f'<section id="{name}">(.*?)</section>', page, re.DOTALL)
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())
    return text.replace("\N{EN DASH}", "-")


def summary_of(folder):
    with Store.open(folder) as store:
        return summarise(Outcomes.read(store))


def always(entry, number):
    return True


def test_the_answer_gives_both_rates_and_the_verdicts(make_run):
    text = section(make_run(episodes=2), "rates")
    assert "timid 50.0% 31.4-68.6 24 of 48 episodes 33.3% 20.2-49.7 24 of 72 episodes 0" in text
    assert "24 solvable 12 impossible 0 unknown" in text
    assert "unfinished" not in text


def test_errors_are_failures(make_run):
    run = make_run(
        agents={"shaky": lambda entry, number: "raised KeyError" if number else True}, episodes=2
    )
    [shaky] = summary_of(run).agents
    assert (shaky.headline.rate.value, shaky.headline.rate.episodes, shaky.errors) == (0.5, 48, 36)
    assert "36 episodes: raised KeyError" in section(run, "rates")


def test_copies_of_a_task_are_counted_but_are_one_unit(make_run):
    tasks = [{"name": f"copy{index}", "tag": index % 2} for index in range(40)]
    run = make_run(tasks, {"walker": always})
    rate = summary_of(run).agents[0].on_all.rate
    assert (rate.episodes, rate.tasks, summary_of(run).verdicts["solvable"]) == (40, 2, 40)
    assert rate.low < 0.35
    assert "2 distinct units" in section(run, "rates")


def test_planted_effects_are_found_and_others_are_not(make_run):
    run = make_run()
    assert "distance far 18 33% 100% 76-100 0% 0-24 near" in section(run, "labels")
    text = section(run, "choices")
    assert "distance 100% far 0% 0-24 near 100% 76-100" in text
    assert "wall 100% yes 100% 76-100 no 0% 0-14" in text
    assert "paint" not in text


def test_values_that_tie_are_named_together(make_run):
    run = make_run(agents={"picky": lambda entry, _: entry.labels["paint"] == "red"})
    assert "paint 100% blue , green 0% 0-19 red 100% 68-100" in section(run, "choices")


def test_agents_are_compared_only_where_both_played(make_run):
    def patchy(entry, number):
        return False if entry.labels["distance"] == "near" else None

    text = section(make_run(agents={"patchy": patchy, "walker": always}), "comparison")
    assert re.search(r"walker patchy \+100.0 \S+ to \+100.0 12 0 0 better", text)


def test_many_agents_are_compared_with_their_neighbours(make_run):
    agents = {f"a{n}": lambda entry, _, n=n: int(entry.name[-2:]) < 4 * n for n in range(8)}
    text = section(make_run(agents=agents), "comparison")
    assert re.findall(r"a(\d) a(\d)", text) == [(str(n), str(n - 1)) for n in range(7, 0, -1)]


def test_without_proofs_labels_are_judged_on_all_tasks(make_run):
    run = make_run(prove=False)
    assert "made no proofs" in section(run, "rates")
    assert "wall 100% yes 0%" in section(run, "choices")


@pytest.mark.parametrize(
    ("settings", "part", "expected"),
    [
        ({"agents": {"crash": lambda *_: "exited"}}, "rates", "0 of 24 episodes"),
        ({"agents": {"a": lambda *_: None, "b": always}}, "comparison", "No two agents"),
        ({"agents": {"late": lambda *_: None}}, "rates", "holds 0 of 36 episodes"),
        ({"agents": {"slow": lambda e, _: e.name < "corridor/00010" or None}}, "rates", "26 not"),
        ({"tasks": [{"name": "walled", "wall": 1}]}, "rates", "0 solvable 1 impossible"),
        ({"tasks": [{"name": "odd", "flaw": "unsound"}]}, "rates", "fault in the prover"),
        ({"tasks": [{"name": "plain"}]}, "labels", "No label divides"),
        ({"tasks": [{"name": "plain"}]}, "profiles", "No measure of the tasks"),
        ({"tasks": []}, "rates", "0 solvable 0 impossible 0 unknown"),
        ({"with_actions": False}, "rates", "24 of 24 episodes"),
    ],
)
def test_odd_runs_say_what_they_are(make_run, settings, part, expected):
    assert expected in section(make_run(**settings), part)


def test_worlds_of_one_run_can_be_told_apart(make_run):
    tasks = [{"name": f"t{n}", "world": ("corridor", "hallway")[n % 2]} for n in range(6)]
    run = make_run(tasks, {"homebody": lambda entry, _: entry.world == "corridor"})
    assert "world corridor 3 100% 44-100 hallway 3 0% 0-56" in section(run, "labels")
    assert "no replay" not in section(run, "tasks")


def ladder(**more):
    """Forty-five solvable tasks, five at each distance from 1 to 9."""
    return [{"name": f"{n % 9 + 1}-{n}", "goal": n % 9 + 1, **more} for n in range(45)]


def goal(entry):
    return int(entry.name[0])


@pytest.mark.parametrize(
    ("agent", "reading"),
    [
        (lambda e, _: goal(e) < 6, "falls below half at 5.5 (5 to 6)"),
        (lambda e, _: goal(e) > 4, "rises instead of falling"),
        (lambda e, _: True, "stays above half"),
        (lambda e, _: False, "never above half"),
        (lambda e, _: goal(e) in (1, 2, 8, 9), "not monotone"),
        (lambda e, _: goal(e) < 3 if int(e.name[2:]) < 5 else None, "too little data"),
    ],
)
def test_profiles_say_how_a_rate_follows_a_feature(make_run, agent, reading):
    text = section(make_run(ladder(), {"walker": agent}), "profiles")
    assert text.count(f"walker {reading}") == 2
    assert "Distance" in text and "Plan length (steps)" in text
    assert "Wall" not in text  # it does not vary


def test_the_most_telling_profile_comes_first(make_run):
    tasks = [task | {"wall": 20 + n // 9} for n, task in enumerate(ladder())]
    text = section(make_run(tasks, {"a": lambda e, _: int(e.name[2:]) < 27}), "profiles")
    assert text.index("Wall") < text.index("below half at 22.5") < text.index("Distance")


def test_an_agents_own_pass_gives_no_plan_length(make_run):
    text = section(make_run(ladder(), {"a": lambda e, _: goal(e) < 6}, prove=False), "profiles")
    assert "on all tasks" in text and "below half at 5.5" in text
    assert "Plan length" not in text


def test_agents_are_ranked_and_tasks_that_tell_none_apart_are_counted(make_run):
    text = section(make_run(), "comparison")
    assert "24 shared tasks walker 100% 86-100 1 (1 to 1) timid 50% 31-69 2 (2 to 2)" in text
    assert "24 ended alike for all : 12 always passed and 12 always failed , 0 of them" in text


def test_agents_that_play_different_worlds_meet_only_on_shared_tasks(make_run):
    def only(world, farthest):
        return lambda entry, _: goal(entry) <= farthest if entry.world == world else None

    tasks = ladder() + [t | {"name": t["name"] + "0" * 3} for t in ladder(world="hallway")]
    agents = {
        "roamer": lambda entry, _: entry.world == "hallway" or goal(entry) <= 2,
        "local": only("corridor", 5),
        "guest": only("hallway", 1),
    }
    run = make_run(tasks, agents)
    rates, text = section(run, "rates"), section(run, "comparison")
    assert "corridor 45 22% 13-36 56% 41-69 none hallway 45 100% 92-100 none 11%" in rates
    assert "did not all play the same tasks" in rates
    assert "corridor 45 shared tasks local 56% 41-69 1 (1 to 1) roamer 22%" in text
    assert re.findall(r"(\w+ \w+) \+\d+.\d \+", text) == ["local roamer", "roamer guest"]
    assert "All worlds" not in text


def test_agents_without_a_task_in_common_get_no_ranks(make_run):
    agents = {
        "all": always,
        "near": lambda entry, _: goal(entry) < 5 or None,
        "far": lambda entry, _: goal(entry) >= 5 or None,
    }
    text = section(make_run(ladder(), agents), "comparison")
    assert "No ranks" in text and text.count("no clear difference") == 2


def test_provenance_is_given(make_run):
    text = section(make_run(), "method")
    for fact in (
        "tiltyard run 'my corridors.yaml'",
        "max_steps 12",
        f"tiltyard {tiltyard.__version__}",
    ):
        assert fact in text


def test_the_store_alone_settles_the_bytes(make_run, tmp_path):
    run, elsewhere = make_run(), tmp_path / "elsewhere"
    elsewhere.mkdir()
    shutil.copy(run / "results.sqlite", elsewhere)
    assert write_report(run).read_bytes() == write_report(elsewhere).read_bytes()


@pytest.mark.parametrize(("limit", "value"), [("MAX_WORK", 10_000), ("MAX_BYTES", 1000)])
def test_replays_past_the_budget_are_left_out_and_the_page_says_so(
    make_run, monkeypatch, limit, value
):
    monkeypatch.setattr(_replays, limit, value)
    text = section(make_run(), "tasks")
    assert 0 < int(re.search(r"(\d+) of 72 episodes have no replay", text)[1]) < 72
    assert "tiltyard replay DIR" in text


def test_long_columns_are_packed_whole_and_texts_within_their_room(make_run, monkeypatch):
    monkeypatch.setattr(_packing, "_PIECE", 5)
    monkeypatch.setattr(_report, "MAX_TEXTS", 200)
    page = write_report(make_run(agents={"crash": lambda entry, _: f"lost in {entry.name}"}))
    [packed] = re.findall('id="table-data">(.*?)<', page.read_text(encoding="utf-8"))
    data = json.loads(zlib.decompress(base64.b64decode(packed)))
    assert data["episodes"]["reward"] == [None] * 36
    errors = [data["texts"][code] for code in data["episodes"]["error"].values()]
    assert (errors[0], errors[-1]) == ("lost in corridor/00000", _report.NO_ROOM)
    assert "Walk right." in data["texts"]


def test_labels_past_the_budget_are_left_out_unless_they_matter(make_run, monkeypatch):
    monkeypatch.setattr(_labels, "MAX_CELLS", 12)
    text = section(make_run(), "labels")
    assert "distance" in text
    assert "paint" not in text
    assert "1 more label" in text


def test_a_world_that_cannot_draw_costs_only_the_pictures(make_run, monkeypatch, worlds):
    run = make_run()
    monkeypatch.setattr(toy_world.CorridorWorld, "draw", lambda *_: 1 / 0)
    assert "could be drawn: ZeroDivisionError" in section(run, "tasks")


def test_a_foreign_report_is_kept(make_run, capsys):
    run = make_run()
    report = run / "report.html"
    report.write_text("my own notes")
    assert main(["report", str(run)]) == 1
    assert "did not write this file" in capsys.readouterr().err
    assert report.read_text() == "my own notes"
    assert main(["report", str(run), "-o", str(report)]) == 1
    report.unlink()
    assert main(["report", str(run / "results.sqlite")]) == 0
    assert capsys.readouterr().out == f"{report}\n"


@pytest.mark.parametrize(("name", "cause"), [("results.sqlite", "not .sqlite"), ("", "a folder")])
def test_the_output_cannot_replace_the_run(make_run, capsys, name, cause):
    run = make_run()
    assert main(["report", str(run), "-o", str(run / name)]) == 1
    assert cause in capsys.readouterr().err
    assert summary_of(run).episodes == 72
