"""Reading GIANT's and EARS's configurations."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard import InputError
from tiltyard.contest._games.config import load_config, parse_config

CLEAN = """{
  "ProblemDomain": "Soccer2D",
  "SimulationSteps": 500,
  "IncludedEnvironments": ["2v2"],
  "ProblemConfiguration": {
    "KickPower": 7.5
  },
  "FitnessValues": {"GoalsScored": -10}
}"""


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8", suffix=""):
        (tmp_path / "conf.json").write_text(text, encoding=encoding)
        return load_config(f"{tmp_path / 'conf.json'}{suffix}")

    return from_text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", ["robostrike", "soccer2D", "collector"])
def test_a_games_usual_settings_are_giants(shared, game):
    folder = shared / "contest" / "configs"
    theirs, ours = load_config(folder / f"conf_{game}.json"), load_config(game)
    for field in ("parameters", "weights", "steps", "environments"):
        assert getattr(theirs, field) == getattr(ours, field)
    assert theirs.data["EvaluatorType"] == ours.data["EvaluatorType"]
    assert load_config(f"{folder}/ears_config_{game}.json#0").weights == ours.weights


@pytest.mark.parametrize("domain", ["BombClash", "BoxTact", "DodgeBall", "Pong"])
def test_other_domains_are_not_included(load, domain):
    with pytest.raises(InputError, match=f"conf.json:2: GIANT's domain {domain} is not included"):
        load(CLEAN.replace("Soccer2D", domain))


def test_a_file_sets_what_it_names(load):
    config = load(CLEAN)
    assert (config.steps, config.team_size, config.parameters["KickPower"]) == (500, 2, 7.5)
    assert {name: weight for name, weight in config.weights.items() if weight} == {
        "GoalsScored": -10
    }
    assert parse_config(json.loads(json.dumps(config.data)), None) == config


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.lower(),
        CLEAN.replace("7.5", '"7,5", // as in "Soccer"'),
        CLEAN.replace('["2v2"]', '" 2V2 "'),
        CLEAN.replace('"SimulationSteps": 500', '"SimulationTime": 10'),
        f'{{"Configurations": [{{"UnityConfiguration": {CLEAN}}},]}}',
    ],
)
def test_untidy_files_give_the_clean_result(load, text):
    clean, untidy = load(CLEAN), load(text.replace("\n", "\r\n"), "utf-16")
    for field in ("parameters", "weights", "steps", "environments"):
        assert getattr(untidy, field) == getattr(clean, field)


def test_one_of_several_configurations_must_be_chosen(load):
    runs = [{"UnityConfiguration": {"ProblemDomain": game}} for game in ("Soccer2D", "Collector")]
    text = json.dumps({"Configurations": runs})
    assert load(text, suffix="#1").game == "collector"
    with pytest.raises(InputError, match=r"conf\.json#0 to conf\.json#1"):
        load(text)


def test_all_problems_come_at_once_with_their_lines(load):
    with pytest.raises(InputError) as caught:
        load(CLEAN.replace("2v2", "3v3").replace("7.5", '"hard"'))
    assert [problem.line for problem in caught.value.problems] == [4, 6]


def test_a_near_miss_of_a_key_is_refused(load):
    with pytest.raises(InputError, match=r":6: .*'KickPowr'. Did you mean 'KickPower'"):
        load(CLEAN.replace("KickPower", "KickPowr"))
    with pytest.raises(InputError, match="Did you mean 'KickPower'"):
        load_config("soccer", {"KickPowr": 1})


def test_keys_that_only_unity_reads_pass_and_an_unknown_term_warns(load):
    text = CLEAN.replace('"KickPower"', '"KickPowerZ": 1, "ArenaSizeX": 9, "KickPower"')
    with pytest.warns(UserWarning, match=":8: FitnessValues has no key 'Style'") as caught:
        assert load(text.replace('"GoalsScored"', '"Style": 1, "GoalsScored"')) == load(CLEAN)
    assert len(caught) == 1


def test_environments_with_different_teams_do_not_mix():
    with pytest.raises(InputError, match="need different teams"):
        load_config("soccer", {"IncludedEnvironments": "1v1,2v2"})


_KEYS = st.sampled_from([*load_config("soccer").data, "KickPower", "IgnoredTags", "GoalsScored"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
)


@given(st.dictionaries(_KEYS, _VALUES, max_size=3))
def test_any_data_gives_a_playable_game_or_a_message(data):
    try:
        config = parse_config({"ProblemDomain": "soccer", **data}, None)
    except InputError as error:
        assert error.problems
    else:
        game = config.start(config.environments[0], 0)
        game.advance()
        assert game.steps > 0
