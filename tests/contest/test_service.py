"""The three servers speak GIANT's protocol, and give one result however the work is shared."""

import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_support import node, post, relay, service, stand_in, tree, wanderers

from tiltyard.contest._controllers.tree_reader import individuals_from_json
from tiltyard.contest._controllers.tree_writer import individual_to_json
from tiltyard.contest._games.config import load_config
from tiltyard.contest._matches.pool import match_pool
from tiltyard.contest._service import communicator, remote_play
from tiltyard.contest._service.client import CallError
from tiltyard.contest._service.remote_play import Dispatcher, slices
from tiltyard.contest._tournaments.evaluation import evaluate
from tiltyard.contest._tournaments.rules import rules_from


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with service(tmp_path_factory.mktemp("root"), communicators=3) as started:
        yield started


@pytest.fixture(scope="module")
def expected(servers):
    return servers.fitnesses(wanderers(9), EvalEnvInstanceURIs=servers.communicators[:1])


def match(match_id, *teams):
    """A match in plain JSON, of teams given as an id and a tree or None."""
    entries = [
        {"TeamId": n, "Individuals": [{"IndividualId": n, "AgentControllers": one and [one]}]}
        for n, one in teams
    ]
    return {"MatchId": match_id, "Teams": entries}


def shape(data):
    """Keys and types, but not the terms, which differ from match to match."""
    if isinstance(data, dict):
        return {key: shape(value) for key, value in data.items() if key != "IndividualValues"}
    return [shape(item) for item in data[:1]] if isinstance(data, list) else type(data)


def without_guids(data):
    return json.loads(re.sub(r'"guid": ?"[^"]*"', '"guid": ""', json.dumps(data)))


def test_the_web_api_answers_as_the_original_did(shared, tmp_path):
    recorded = (shared / "contest/reference/webapi_exchanges.json").read_text()
    reply = json.loads(recorded)["coordinator_reply"]
    with (
        stand_in(lambda path, _: (500, None) if "fail" in path else (200, reply)) as (url, sent),
        service(tmp_path, roles=("api",)) as servers,
    ):
        places = {"{DIR}": tmp_path.as_posix(), "{COORDINATOR}": url, "{COMMUNICATOR}": url}
        for placeholder, place in places.items():
            recorded = recorded.replace(placeholder, place)
        folder = tmp_path / "individuals"
        for case in json.loads(recorded)["cases"]:
            folder.mkdir()
            (folder / "notes.txt").write_text("mine")
            (tmp_path / "jsonBody.json").write_text(json.dumps(case["source_file"]))
            sent.clear()
            status, answer = post(servers.api, case["body"])
            assert status == case["upstream_status"] and sent == case["sent_to_coordinator"]
            # Ours always gives a cause, in its own words.
            assert answer | {"error": ""} == case["upstream_response"] | {"error": ""}
            assert {f.name for f in folder.iterdir()} == {*case["destination_after"], "notes.txt"}
            if stored := case.get("stored_individual_1"):
                ours = json.loads((folder / "Individual_1.json").read_text())
                assert without_guids(ours) == without_guids(stored)
            folder.rename(tmp_path / case["name"])


@pytest.mark.parametrize("game", ["robostrike", "collector"])
def test_the_coordinator_answers_in_the_shape_of_unity(shared, tmp_path, game):
    contest = shared / "contest"
    for number in range(4):
        name = f"Individual_{number}.json.gz"
        (tmp_path / name).write_bytes((contest / "individuals" / game / name).read_bytes())
    unity = json.loads((contest / f"recorded/expected_result_{game}.json").read_text("utf-8-sig"))
    with service(tmp_path, contest / f"configs/conf_{game}.json", individuals=tmp_path) as servers:
        status, reply = post(servers.coordinator, {"EvalEnvInstances": servers.communicators})
    assert status == 200 and shape(reply) == shape(unity)


def stop_one_of_two_midway(root, trees, game, settings):
    with service(root, game, settings) as first, ExitStack() as stopper:
        alone = first.fitnesses(trees)
        second = stopper.enter_context(service(root, game, settings, roles=("communicator",)))
        statuses = []

        def pass_on(path, body):
            if len(statuses) == 2:
                stopper.close()
            try:
                reply = post(second.communicators[0], body)
            except ConnectionError:
                reply = None
            statuses.append(reply and reply[0])
            return reply

        with stand_in(pass_on) as (url, _):
            assert first.fitnesses(EvalEnvInstanceURIs=[url, *first.communicators]) == alone
    assert statuses == [200, 200, None]
    assert [fitness["individualID"] for fitness in alone] == list(range(len(trees)))
    assert len({fitness["value"] for fitness in alone}) > len(trees) // 2


def test_stopping_a_communicator_midway_changes_nothing_for_real_trees(shared, tmp_path):
    trees = json.loads((shared / "contest/trees/robostrike.json").read_text("utf-8-sig"))
    stop_one_of_two_midway(tmp_path, trees, shared / "contest/configs/conf_robostrike.json", {})


def test_stopping_a_communicator_midway_changes_nothing(tmp_path):
    stop_one_of_two_midway(tmp_path, wanderers(12), "robostrike", {"SimulationSteps": 200})


def test_the_service_ranks_as_a_local_evaluation_does(expected):
    config = load_config("robostrike", {"SimulationSteps": 200})
    individuals = individuals_from_json(wanderers(9), None)
    with match_pool(config) as play:
        standings = evaluate(9, rules_from(config), partial(play, individuals))
    for fitness, standing in zip(expected, standings.individuals, strict=True):
        assert fitness["value"] == pytest.approx(standing.value)
        assert fitness["additionalValues"]["Rating"] == fitness["value"]
        results = fitness["individualMatchResults"]
        assert [r["opponentsIDs"] for r in results] == [
            [*a.opponents] for a in standing.appearances
        ]
        mean = sum(result["value"] for result in results) / len(results)
        assert fitness["avgMatchResult"]["value"] == pytest.approx(mean) and mean < 0
        assert re.fullmatch(r"\d+_[0-9a-f-]{36}", results[0]["matchName"])


def test_neither_more_communicators_nor_smaller_parts_matter(servers, expected, monkeypatch):
    assert servers.fitnesses(wanderers(9)) == expected
    monkeypatch.setattr(remote_play, "NODES_PER_REQUEST", 1)
    with relay(servers.communicators[0]) as (url, sent):
        assert servers.fitnesses(EvalEnvInstanceURIs=[url]) == expected
    assert {len(body["Matches"]["$values"]) for body in sent} == {1}


@pytest.mark.parametrize("reply", [None, (500, {}), (200, []), (200, {"MatchFitnesses": []})])
def test_a_faulty_communicators_share_goes_elsewhere(servers, expected, reply):
    with stand_in(lambda *_: reply) as (url, sent), socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        faulty = [url, f"http://127.0.0.1:{closed.getsockname()[1]}/"]
        everyone = [*faulty, servers.communicators[0]]
        assert servers.fitnesses(wanderers(9), EvalEnvInstanceURIs=everyone) == expected
        assert len(sent) == 1
        error = servers.refusal(EvalEnvInstanceURIs=faulty)
        assert all(address in error for address in faulty) and "cannot be reached" in error


def test_a_reply_about_other_individuals_is_not_used(servers):
    def mix_up(path, body):
        status, reply = post(servers.communicators[0], body)
        reply["MatchFitnesses"][0]["TeamFitnesses"][0]["IndividualFitness"][0]["IndividualID"] = 7
        return status, reply

    with stand_in(mix_up) as (url, _):
        assert "other teams" in servers.refusal(wanderers(2), EvalEnvInstanceURIs=[url])


def test_a_busy_communicator_is_waited_out(servers, expected):
    refusals = [(888, None)] * 2

    def answer(path, body):
        return refusals.pop() if refusals else post(servers.communicators[0], body)

    with stand_in(answer) as (url, _):
        assert servers.fitnesses(wanderers(9), EvalEnvInstanceURIs=[url]) == expected
    assert not refusals


def test_waiting_for_silent_and_busy_communicators_ends(tmp_path):
    over = threading.Event()
    with (
        service(tmp_path, timeout_s=0.2) as servers,
        stand_in(lambda *_: over.wait() and None) as (silent, _),
        stand_in(lambda *_: (888, None)) as (busy, _),
    ):
        error = servers.refusal(wanderers(4), EvalEnvInstanceURIs=[silent, busy])
        over.set()
    assert f"{silent} did not answer" in error and f"{busy} stayed busy" in error


def test_a_communicator_is_busy_while_it_plays_and_never_after(servers, monkeypatch):
    url, playing, go_on = servers.communicators[0], threading.Event(), threading.Event()
    request = {"Matches": [match(0, *enumerate(wanderers(2)))]}

    def crash_later(*_):
        playing.set()
        go_on.wait()
        raise RuntimeError("out of order")

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(communicator.SharedPool, "_started", crash_later)
        first = pool.submit(post, url, request)
        assert playing.wait(60)
        second = post(url, request)
        waiting = pool.submit(servers.fitnesses, wanderers(2), EvalEnvInstanceURIs=[url])
        patch.undo()
        go_on.set()
        assert second == (888, None) and len(waiting.result()) == 2
        status, reply = first.result()
    assert status == 400 and reply["Status"] == "Error" and "out of order" in reply["Error"]
    assert post(f"{url}any/path", request)[0] == 200


def test_a_communicator_reports_each_team_and_individual(servers):
    first, second = wanderers(2)
    request = {"Matches": [match(7, (4, first), (2, second))]}
    (played,) = post(servers.communicators[0], request)[1]["MatchFitnesses"]
    member = {"IndividualID": int, "Value": float, "AdditionalValues": {}}
    team = {"TeamID": int, "IndividualFitness": [member | {"IndividualPerformanceData": {}}]}
    keys = {"MatchId": int, "MatchName": str, "IsDummy": bool, "TeamFitnesses": [team]}
    assert shape(played) == keys and played["MatchName"].startswith("7_")
    assert [team["TeamID"] for team in played["TeamFitnesses"]] == [4, 2]


def test_byes_are_answered_without_being_played(servers):
    request = {"matches": [match(3, (5, wanderers(1)[0]), (-1, None))]}
    (bye,) = post(servers.communicators[0], request)[1]["MatchFitnesses"]
    assert (bye["MatchId"], bye["MatchName"], bye["IsDummy"]) == (3, "Match_3", True)
    members = [(t["TeamID"], *t["IndividualFitness"]) for t in bye["TeamFitnesses"]]
    found = [(team, member["IndividualID"], member["Value"]) for team, member in members]
    assert found == [(5, 5, -1000), (-1, -1, 1000)]


@pytest.mark.parametrize(
    ("matches", "cause"),
    [
        ([match(0, *enumerate(wanderers(2)))] * 2, "same MatchId"),
        ([match(0, *enumerate(wanderers(3)))], "sizes [1, 1, 1]"),
        ([match(0, (0, None), (1, None))], "no controller"),
        ([match(0, (0, tree(node("Inverter"))), (1, wanderers(1)[0]))], "Inverter"),
        ([{"MatchId": 0, "Teams": [{"$ref": "9"}]}], "$ref"),
        ([{"Teams": []}], "Matches[0].MatchId is missing"),
    ],
)
def test_a_communicator_explains_a_bad_request(servers, matches, cause):
    status, reply = post(servers.communicators[0], {"Matches": matches})
    assert status == 400 and cause in reply["Error"]


def test_matches_travel_in_typed_notation(tmp_path):
    rules = {"type": "last-vs-all", "rounds": 1, "seeds_per_match": 2}
    with (
        service(tmp_path, rules=rules, quirks=True) as servers,
        relay(servers.communicators[0]) as (url, sent),
    ):
        servers.fitnesses(wanderers(3), EvalEnvInstanceURIs=[url])
    (request,) = sent
    assert request["$type"] == "Base.CommunicatorEvalRequestData, Assembly-CSharp"
    assert request["Matches"]["$type"] == "AgentOrganizations.Match[], Assembly-CSharp"
    labels = re.findall(r'"\$id": "(\d+)"', json.dumps(request))
    assert len(set(labels)) == len(labels) and json.dumps(request).count('"IndividualId"') == 3
    matches = request["Matches"]["$values"]
    assert [one["name"] for one in matches] == [f"Match_{number}" for number in range(4)]
    assert ["Seed" in one for one in matches] == [False, False, True, True]
    team = matches[0]["Teams"]["$values"][0]
    assert "CompetitionTeam," in team["$type"] and (team["Score"], team["HasBye"]) == (0, False)


def test_node_counts_go_level_by_level(tmp_path):
    hidden = node("Encapsulator", node("MoveForward", moveForwardDirection=1))
    body = node("Selector", node("Failer", hidden), node("Rotate"), node("MoveForward"))
    settings = {"SimulationSteps": 20, "IncludeNodeCallFrequencyCounts": True}
    with service(tmp_path, "collector", settings) as servers:
        (fitness,) = servers.fitnesses([tree(body)])
        with relay(servers.communicators[0]) as (url, _):
            assert servers.fitnesses(EvalEnvInstanceURIs=[url]) == [fitness]
    (result,) = fitness["individualMatchResults"]
    assert result["individualPerformanceData"] == {"NodeCallFrequencyCount": [10, 10, 10, 0, 10]}
    assert (fitness["avgMatchResult"], fitness["additionalValues"]) == (None, {})
    assert fitness["value"] == result["value"] and result["opponentsIDs"] == []


def test_ratings_carry_over(servers):
    veteran = {"IndividualID": 1, "AdditionalValues": {"Rating": -40, "StdDeviation": 1}}
    carried = [veteran, {"IndividualID": 0}]
    _, second = servers.fitnesses(wanderers(2), LastEvalIndividualFitnesses=carried)
    assert second["value"] == pytest.approx(-40, abs=1)


@pytest.mark.parametrize("has_ids", [True, False])
def test_ratings_of_a_larger_generation_carry_over(servers, has_ids):
    carried = [{"AdditionalValues": {"Rating": -r, "StdDeviation": 1}} for r in (10, 40, 70, 99)]
    if has_ids:
        carried = [one | {"IndividualID": number} for number, one in enumerate(carried)]
    ranked = servers.fitnesses(wanderers(2), LastEvalIndividualFitnesses=carried)
    assert [one["value"] for one in ranked] == pytest.approx([-10, -40], abs=2)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_small_fields_are_ranked(servers, count):
    assert [one["individualID"] for one in servers.fitnesses(wanderers(count))] == [*range(count)]


def test_the_deepest_tree_passes_through_all_three_servers(servers):
    body = node("MoveForward", moveForwardDirection=1)
    for _ in range(247):
        body = node("Sequencer", body)
    with relay(servers.communicators[0]) as (url, _):
        deep = servers.fitnesses([tree(body)] * 2, EvalEnvInstanceURIs=[url])
    assert deep == servers.fitnesses([tree(node("MoveForward", moveForwardDirection=1))] * 2)
    assert "250 levels" in servers.refusal([tree(node("Sequencer", body))])


def test_servers_started_apart_share_a_folder(tmp_path, servers, expected):
    with (
        service(tmp_path, roles=("api",)) as api,
        service(tmp_path, roles=("coordinator",), individuals=tmp_path / "individuals") as middle,
    ):
        api.coordinator, api.communicators = middle.coordinator, servers.communicators
        api.fitnesses(wanderers(12))
        (tmp_path / "individuals/best_0.json").write_text(json.dumps(wanderers(1)))
        assert api.fitnesses(wanderers(9)) == expected
        for others in wanderers(10), wanderers(9)[::-1], wanderers(4):
            assert "the same" in api.refusal(others, DestinationFilePath="elsewhere")
        assert api.fitnesses(wanderers(9)) == expected
        with relay(middle.coordinator) as (url, _):  # like GIANT's, it ignores our header
            changes = {"CoordinatorURI": url, "DestinationFilePath": "elsewhere"}
            assert "ranked other individuals" in api.refusal(wanderers(10), **changes)


@pytest.mark.parametrize(
    ("start", "end", "ids"), [(None, -1, [1, 2, 10]), (1, 99, [2, 10]), (-5, 2, [1, 2])]
)
def test_the_coordinator_takes_a_range_of_its_folder(tmp_path, start, end, ids):
    for number, one in zip([10, 2, 1], individuals_from_json(wanderers(3), None), strict=True):
        (tmp_path / f"gen7_{number}.json").write_text(json.dumps(individual_to_json(one, number)))
    settings = {"SimulationSteps": 10, "IndividualsSourceJSON": ".\\"}
    with service(tmp_path, settings=settings) as servers:
        bounds = {"EvalRangeStart": start, "EvalRangeEnd": end}
        _, reply = post(servers.coordinator, {"EvalEnvInstances": servers.communicators, **bounds})
    assert [fitness["IndividualID"] for fitness in reply["IndividualFitnesses"]] == ids


def test_concurrent_requests_each_get_their_own_trees_ranked(servers):
    def ask(count):
        return servers.fitnesses(wanderers(count), source=f"{count}.json")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ask, range(2, 6))) == list(map(ask, range(2, 6)))
    _, reply = post(servers.coordinator, {"EvalEnvInstances": servers.communicators})
    assert len(reply["IndividualFitnesses"]) == 5


def test_the_last_slice_takes_the_remainder():
    assert slices("abcdefgh", 3) == ["ab", "cd", "efgh"]
    assert slices("ab", 3) == ["", "", "ab"]


@given(st.integers(0, 20), st.lists(st.lists(st.booleans(), max_size=3), max_size=4), st.data())
def test_one_sound_instance_is_enough_whenever_the_others_fail(count, faults, data):
    faults.insert(data.draw(st.integers(0, len(faults))), [])

    async def ask(address, jobs):
        if (own := faults[int(address)]) and own.pop():
            raise CallError("broke off.")
        return [-job for job in jobs]

    dispatcher = Dispatcher(list(map(str, range(len(faults)))), ask, patience_s=1)
    for _ in range(3):
        assert dispatcher.do_all(range(count)) == [-job for job in range(count)]
