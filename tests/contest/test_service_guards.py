"""What the servers refuse. Calls to other machines only ever reach a recording transport."""

import json
import os
import sys

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_support import node, post, relay, service, tree, wanderers

from tiltyard.contest._games.config import load_config
from tiltyard.contest._service import generations
from tiltyard.contest._service.client import AllowList
from tiltyard.contest._service.communicator import Communicator, SharedPool
from tiltyard.contest._service.wire import MAX_BODY_BYTES
from tiltyard.core._errors import InputError


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    root = tmp_path_factory.mktemp("outside") / "root"
    root.mkdir()
    with service(root, settings={"SimulationSteps": 4}) as started:
        yield started


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def recorder(calls, status=500, headers=None):
    return httpx.MockTransport(
        lambda request: calls.append(request) or httpx.Response(status, headers=headers)
    )


def test_keys_and_route_match_in_any_case(servers):
    request = {key.upper(): value for key, value in servers.request(wanderers(2)).items()}
    content = json.dumps(request | {"Unknown": 1})
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        assert post(servers.api.lower() + "/", content.encode(encoding))[0] == 200


def test_http_level_failures_are_answered_in_the_protocols_form(servers):
    good = servers.request(wanderers(2))
    for expected, (status, reply) in [
        (400, post(servers.api, b'{"CoordinatorURI": ')),
        (400, post(servers.api, b"\xff\xff\xff")),
        (400, post(servers.api, b"[" * 100_000)),
        (400, post(servers.api, [])),
        (400, post(servers.api, json.dumps(good).encode() + b" " * MAX_BODY_BYTES)),
        (403, post(servers.api, good, headers={"Origin": "http://site.invalid"})),
        (403, post(servers.api, good, headers={"Host": "rebound.invalid"})),
        (404, post(servers.api + "2", good)),
        (405, post(servers.api, b"", method="GET")),
        (415, post(servers.api, good, headers={"Content-Type": "text/plain"})),
    ]:
        assert (status, reply["status"]) == (expected, "Error") and reply["message"]
    for url in servers.coordinator, *servers.communicators:
        assert post(url, b"{")[0] == 400 and post(url, b"", method="GET")[0] == 405
    assert post(servers.api, good)[0] == 200


@pytest.mark.parametrize(
    ("trees", "changes", "cause"),
    [
        (wanderers(2), {"SourceFilePath": " "}, "SourceFilePath is empty"),
        (wanderers(2), {"SourceFilePath": "absent.json"}, "no such file"),
        (wanderers(2), {"SourceFilePath": "a\0\ud800"}, "SourceFilePath"),
        (wanderers(2), {"SourceFilePath": "run\new.json"}, "backslash"),
        (wanderers(2), {"SourceFilePath": "x" * 999}, "too long"),
        (wanderers(2), {"DestinationFilePath": "jsonBody.json"}, "Not a directory"),
        (wanderers(2), {"CoordinatorURI": "localhost"}, "not an address"),
        (wanderers(2), {"EvalEnvInstanceURIs": []}, "EvalEnvInstanceURIs is empty"),
        (wanderers(2), {"LastEvalIndividualFitnesses": []}, "Fitnesses is empty"),
        (wanderers(2), {"LastEvalIndividualFitnesses": [{}]}, "1 entries for 2"),
        (
            wanderers(1),
            {"LastEvalIndividualFitnesses": [{"AdditionalValues": {"StdDeviation": -1}}]},
            "StdDeviation",
        ),
        ([], {}, "no trees"),
        ([*wanderers(2), tree(node("Fly"))], {}, "Fly"),
        ([{"AgentControllers": wanderers(2)}] * 2, {}, "2 controllers"),
        ([tree(node("Shoot"))] * 10_001, {}, "10,000 individuals"),
    ],
)
def test_an_invalid_request_changes_no_file(servers, trees, changes, cause):
    servers.fitnesses(wanderers(3))
    before = contents(servers.root / "individuals")
    assert cause in servers.refusal(trees, **changes)
    assert contents(servers.root / "individuals") == before


def test_nothing_outside_the_root_is_read_or_written(servers):
    root, outside = servers.root, servers.root.with_name("root2")
    outside.mkdir()
    (outside / "trees.json").write_text(json.dumps(wanderers(2)))
    (root / "door").symlink_to(outside)
    (root / "loop").symlink_to(root / "loop")
    (root / "linked").mkdir()
    (root / "linked/Individual_0.json").symlink_to(outside / "new.json")
    before = contents(outside)
    for folder in str(outside), "../root2", "..\\root2", "door", "loop/../door", "C:\\giant":
        assert "outside the root" in servers.refusal(SourceFilePath=f"{folder}/trees.json")
        assert "outside the root" in servers.refusal(wanderers(2), DestinationFilePath=folder)
    assert "in the way" in servers.refusal(DestinationFilePath="linked")
    with service(root, individuals=root / "linked") as other:
        _, reply = post(other.coordinator, {"EvalEnvInstances": other.communicators})
        assert "outside the root" in reply["Error"]
    assert contents(outside) == before
    os.mkfifo(root / "pipe")
    assert "not an ordinary file" in servers.refusal(SourceFilePath="pipe")


def test_only_our_own_unchanged_files_are_replaced(servers):
    folder = servers.root / "kept"
    servers.fitnesses(wanderers(4), DestinationFilePath="kept")
    (folder / "notes.txt").write_text("mine")
    (folder / "Individual_9.json").write_bytes((folder / "Individual_0.json").read_bytes())
    edited = folder / "Individual_3.json"
    edited.write_text(edited.read_text().replace('"description":""', '"description":"best"'))
    servers.fitnesses(wanderers(2), DestinationFilePath="kept")
    names = {"notes.txt", *(f"Individual_{number}.json" for number in (0, 1, 3, 9))}
    assert {file.name for file in folder.iterdir()} == names
    before = contents(folder)
    assert str(edited) in servers.refusal(wanderers(5)[::-1], DestinationFilePath="kept")
    assert contents(folder) == before


def test_a_failure_while_writing_keeps_the_last_generation(servers, monkeypatch):
    servers.fitnesses(wanderers(3))
    before = contents(servers.root / "individuals")
    store = generations.individual_to_json
    monkeypatch.setattr(generations, "individual_to_json", lambda one, n: store(one, n % (n - 2)))
    assert "ZeroDivisionError" in servers.refusal(wanderers(3)[::-1])
    assert contents(servers.root / "individuals") == before


def test_no_script_runs_and_no_type_is_imported(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')\nclass Agent: ...")
    (tmp_path / "Individual_0.json").write_text('{"controllers": ["planted.py:Agent"]}')
    monkeypatch.syspath_prepend(tmp_path)
    controllers = ["planted:Agent", {"RootNode": {"$type": "planted.Agent, planted"}}]
    with service(tmp_path, individuals=tmp_path) as servers:
        assert post(servers.coordinator, {"EvalEnvInstances": servers.communicators})[0] == 400
        for source in "planted.py", "planted.py:Agent", "Individual_0.json":
            assert servers.refusal(SourceFilePath=source)
        for controller in controllers:
            one = {"IndividualId": 0, "AgentControllers": [controller]}
            teams = [{"TeamId": number, "Individuals": [one]} for number in range(2)]
            request = {"Matches": [{"MatchId": 0, "Teams": teams}]}
            assert post(servers.communicators[0], request)[0] == 400
    assert "planted" not in sys.modules and not (tmp_path / "planted.py.ran").exists()


def test_only_loopback_and_listed_addresses_are_called(tmp_path):
    calls = []
    moved = recorder(calls, 307, {"Location": "http://unlisted.invalid/"})
    options = {"allow": ("player.invalid:4444",), "peer_token": "s3cret", "transport": moved}
    with service(tmp_path, **options) as servers:
        for url in (
            "http://unlisted.invalid/",
            "http://player.invalid:4445/",
            "http://localhost.unlisted.invalid/",
            "http://localhost@unlisted.invalid/",
            "http://unlisted.invalid#@localhost/",
            "http://192.0.2.1/",
            "file://localhost/",
        ):
            assert "address" in servers.refusal(wanderers(2), CoordinatorURI=url)
            assert "address" in servers.refusal(EvalEnvInstanceURIs=[url])
        assert not calls and not (tmp_path / "individuals").exists()
        assert "307" in servers.refusal(EvalEnvInstanceURIs=["http://Player.invalid:4444/"])
        assert "address" in post(servers.coordinator, {"EvalEnvInstances": [url]})[1]["Error"]
    (call,) = calls
    assert (call.url.host, call.headers["Authorization"]) == ("player.invalid", "Bearer s3cret")


@pytest.mark.parametrize(
    ("listed", "allowed", "refused"),
    [
        ("a.invalid", "http://a.invalid:9/", "http://b.a.invalid:9/"),
        ("a.invalid:80", "http://a.invalid/", "http://a.invalid:81/"),
        ("http://a.invalid:9/", "http://A.invalid:9/x", "http://a.invalid/"),
        ("2001:db8::1", "http://[2001:db8::1]:9/", "http://[2001:db8::2]:9/"),
        ("a.invalid", "http://[::1]:9/", "http://127.0.0.1.invalid/"),
    ],
)
def test_listed_addresses_are_compared_by_host_and_port(listed, allowed, refused):
    assert AllowList([listed]).check(allowed) == allowed
    with pytest.raises(InputError, match="--allow"):
        AllowList([listed]).check(refused)


def test_a_token_is_asked_by_every_server_and_passed_on(tmp_path):
    with (
        service(tmp_path, token="s3cret") as servers,
        service(tmp_path, token="s3cret", roles=("communicator",)) as apart,
    ):
        request = servers.request(wanderers(2), EvalEnvInstanceURIs=apart.communicators)
        for url in servers.api, servers.coordinator, *servers.communicators:
            for header in "", "Bearer s3cre", "Bearer s3cr\xe9t", "Basic s3cret":
                assert post(url, request, headers={"Authorization": header})[0] == 401
        assert not (tmp_path / "individuals").exists()
        assert post(servers.api, request, headers={"Authorization": "Bearer s3cret"})[0] == 200


def test_a_proxy_from_the_environment_is_not_used(servers, monkeypatch):
    monkeypatch.setenv("http_proxy", servers.coordinator)  # which would refuse the matches
    monkeypatch.setenv("no_proxy", "")
    with relay(servers.communicators[0]) as (url, _):
        assert len(servers.fitnesses(wanderers(2), EvalEnvInstanceURIs=[url])) == 2


KEYS = ["Matches", "MatchId", "Teams", "TeamId", "Individuals", "$id", "$ref", "$values", "Seed"]
ANY_JSON = st.recursive(
    st.none() | st.integers(-1, 2) | st.floats() | st.sampled_from(["", "1", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=12,
)


@given(ANY_JSON, ANY_JSON)
def test_any_json_gets_a_reply_or_an_explanation(team, individual):
    communicator = Communicator(lambda: load_config("collector"), SharedPool(1))
    for teams in team, [team], [{"TeamId": 0, "Individuals": [individual]}]:
        try:
            reply = communicator.answer({"Matches": [{"MatchId": 0, "Teams": teams}]})
        except InputError as error:
            assert str(error)
        else:
            assert reply["MatchFitnesses"][0]["IsDummy"]
