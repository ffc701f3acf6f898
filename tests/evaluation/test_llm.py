"""`llm:` agents and the expert in runs, on the example world and a scripted server."""

import json
import os
import socket
import threading
from pathlib import Path

import numpy as np
import pytest
from chat_server import CUT_OFF, DROP, HANG, Http, call
from PIL import Image

import tiltyard
from tiltyard.core._errors import InputError

pytestmark = pytest.mark.usefixtures("lab", "corridor")

MODEL = "llm:org/model:8b"
TASK = "world: corridor\ngoal: {}\npit: 3\n"


def jumper(request):
    """Play as the expert does, from the last message."""
    return call("jump" if "then floor" in str(request["messages"][-1]["content"]) else "walk")


def in_text(request):
    name = jumper(request)["tool_calls"][0]["function"]["name"]
    return f'<think>\n{{"name": "walk"}}\n</think>So:\n```json\n{{"name": "{name}"}}\n```'


@pytest.fixture
def server(chat_server):
    chat_server.answer = jumper
    return chat_server


@pytest.fixture
def tasks(lab):
    for length in range(5, 11):
        lab.write(f"tasks/{length:02}.yaml", TASK.format(length))
    return "tasks"


@pytest.fixture
def task(lab):
    return lab.write("task.yaml", TASK.format(6))


def transcripts(folder):
    rows = tiltyard.export(folder, transcripts=True)
    return [{key: row[key] for key in row if key != "path"} for row in rows]


def test_a_model_plays_and_all_is_exported(server, lab, task):
    agent = f"{MODEL} price_in=2 price_out=10"
    [row] = tiltyard.run(task, agent, "out")
    turns = len(server.requests)
    assert (row["agent"], row["passed"], row["steps"]) == (MODEL, True, turns)
    assert (row["tokens_in"], row["tokens_out"]) == (100 * turns, 10 * turns)
    assert row["cost"] == pytest.approx(0.0003 * turns)
    assert set(server.requests[0]) == {"model", "messages", "tools"}
    assert server.requests[0]["model"] == "org/model:8b"
    [row] = lab.rows("export out --transcripts")
    assert row["messages"][:-2] == server.requests[-1]["messages"]
    assert row["messages"][-1]["content"].endswith("You passed.")
    assert row["tools"] == server.requests[0]["tools"]
    assert (
        f"{100 * turns} in and {10 * turns} out" in lab.command(f"run {task} -a {MODEL} -o out")[1]
    )
    [row] = tiltyard.run(task, f"{MODEL} price_in=4 price_out=20", "out")
    assert (row["cost"], len(server.requests)) == (pytest.approx(0.0006 * turns), turns)


def test_the_expert_plays_as_a_model_would(server, task):
    tiltyard.run(task, ["expert", MODEL], "out")
    expert, model = transcripts("out")
    assert expert["passed"] and expert["tokens_in"] is None
    assert [one["content"] for one in expert["messages"]] == [
        one["content"] for one in model["messages"]
    ]


def test_tools_that_a_server_drops_are_described_once_and_stay_in_the_history(server, task):
    server.script("What can I do?")
    tiltyard.run(task, "llm:m history=1 max_turns=4", "out")
    description = server.requests[0]["tools"][0]["function"]["description"]
    sent = [request["messages"] for request in server.requests]
    assert [str(messages).count(description) for messages in sent] == [0, 1, 1, 1]
    assert [len(messages) for messages in sent] == [2, 4, 6, 6]


def test_a_key_of_digits_spoils_no_reply(server, task, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "12345678")
    server.usage = server.usage | {"queue_time_ns": 1234567890}
    assert tiltyard.run(task, f"{MODEL} retries=0", "out")[0]["passed"]


def test_options_belong_to_each_agent(server, lab, task):
    lab.write("prompts/brief.txt", "\ufeffBe brief.\r\n")
    options = "temperature=0.5 max_tokens=9 history=1 seed=1 extra.a.b=true system_file=brief.txt"
    agents = ["llm:m system=", f"llm:m {options}"]
    lab.write("prompts/study.yaml", json.dumps({"suites": [f"../{task}"], "agents": agents}))
    rows = tiltyard.run("prompts/study.yaml")
    assert [row["agent"] for row in rows] == agents
    plain, *_, last = server.requests
    assert plain["messages"][0]["role"] == "user" and "temperature" not in plain
    assert (last["temperature"], last["max_tokens"], last["a"]) == (0.5, 9, {"b": True})
    assert [one["role"] for one in last["messages"]] == ["system", "user", "assistant", "tool"]
    assert last["messages"][0]["content"] == "Be brief." and "seed" in last
    lab.write("prompts/brief.txt", "Be long.")
    with pytest.raises(InputError, match="other settings"):
        tiltyard.run("prompts/study.yaml")


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("llm:", "takes a model's name"),
        ("llm:m,temperature=0", "options after spaces"),
        ("llm:m temprature=0", "Did you mean 'temperature'"),
        ("llm:m temperature=hot", "Give a number"),
        ("llm:m system=Be brief", "Quote a value"),
        ("llm:m system='Be", "quote is left open"),
        ("llm:m api_key=abc", "Set OPENAI_BASE_URL and OPENAI_API_KEY"),
        ("llm:m price_in=1", "both price_in and price_out"),
        ("llm:m extra.stream=true", "cannot be set"),
        ("llm:m system_file=none.txt", "none.txt"),
        ("llm:m server=other", "OTHER_BASE_URL is not set"),
    ],
)
def test_a_bad_agent_is_refused_before_any_work(server, task, agent, words):
    with pytest.raises(InputError, match=words):
        tiltyard.run(task, agent, "out")
    assert not server.requests and not Path("out").exists()


@pytest.mark.parametrize("tools", ["text", "auto"])
def test_a_model_without_native_calls_writes_json(server, task, tools):
    refusal = Http(400, "m does not support tools")
    server.answer = lambda request: refusal if "tools" in request else in_text(request)
    [row] = tiltyard.run(task, f"llm:m tools={tools}", "out")
    assert row["passed"]
    assert '{"name":"jump"' in server.requests[-1]["messages"][1]["content"]


def test_prose_and_broken_calls_use_up_turns(server, lab, task):
    broken = {"tool_calls": [{"function": {"name": "walk", "arguments": '{"cells": '}}]}
    server.script("I cannot jump yet. [walk]", broken, {"content": None})
    [row] = tiltyard.run(task, "llm:m max_turns=4", "out")
    assert (row["passed"], row["steps"], row["ending"]) == (False, 0, "out of turns")
    assert len(server.requests) == 4
    sent, stored = server.requests[-1]["messages"], transcripts("out")[0]["messages"]
    assert sent[4]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert sent[5]["tool_call_id"] == sent[4]["tool_calls"][0]["id"]
    assert stored[4]["tool_calls"][0]["function"]["arguments"] == '{"cells": '
    [explained] = lab.rows("explain out --json")
    assert (explained["winnable_until"], explained["lost_at"]) == (0, None)
    assert lab.command("replay out --size 200 -o out.gif")[0] == 0
    assert Image.open("out.gif").width == 400


def test_failures_are_explained_and_compared(server, lab, tasks):
    tiltyard.run(tasks, MODEL, "good")
    server.script(call("walk"))
    tiltyard.run(tasks, {MODEL: f"{MODEL} max_episode_tokens=200"}, "short")
    tiltyard.run(tasks, MODEL, "bad")
    found = {(row["ending"], row["winnable_until"]) for row in tiltyard.explain("short")}
    assert found == {("out of tokens", 2)}
    assert {row["lost_at"] for row in tiltyard.explain("bad")} == {3}
    assert sum(row["kind"] == "regression" for row in tiltyard.diff("good", "bad")) == 6


def test_an_overflow_fails_and_a_servers_fault_leaves_unplayed(server, lab, task):
    line = f"run {task} -a {MODEL} -o out --json --timeout"
    for fault, timeout_s, words in (Http(503, "busy"), 60, "503: busy"), (HANG, 0.3, "timed out"):
        server.script(*[call("jump")] * (not server.requests), fault)
        [row] = lab.rows(f"{line} {timeout_s}", expected=1)
        assert row["passed"] is None and words in row["error"] and row["tokens_in"] == 100
    server.script(Http(429, "slow down"), CUT_OFF, DROP, Http(400, "context_length_exceeded"))
    [row] = lab.rows(f"{line} 60")
    assert (row["passed"], row["ending"]) == (False, "agent's error") and "HTTP 400" in row["error"]
    assert sum(len(request["messages"]) == 2 for request in server.requests) == 1
    server.answer = jumper
    assert tiltyard.run(task, MODEL, "out", retry_errors=True)[0]["passed"]


def test_a_bad_key_stops_at_once_and_is_kept_nowhere(server, lab, tasks, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "made0up1word")
    server.script(Http(401, f"Incorrect key: {key}"))
    status, out, err = lab.command(f"run {tasks} -a {MODEL} -a random -o out")
    assert (status, len(server.requests)) == (1, 1)
    assert "HTTP 401" in err and "Check OPENAI_API_KEY" in err and "6 episodes unplayed" in err
    files = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert key not in out + err and key.encode() not in files
    server.answer = lambda request: jumper(request) | {"content": f"Your key is {key}."}
    assert lab.command(f"run {tasks} -a {MODEL} -a random -o out")[0] == 0
    assert key not in str(transcripts("out"))


def test_a_server_that_is_not_there_stops_the_run(server, lab, tasks, monkeypatch):
    with socket.socket() as ours:  # which is bound, and so nobody else's, but does not listen
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{ours.getsockname()[1]}/v1")
        status, _, err = lab.command(f"run {tasks} -a {MODEL} -o out")
    assert status == 1 and "cannot be reached" in err and len(tiltyard.export("out")) == 1


def test_tasks_that_a_server_refuses_do_not_hold_up_the_rest(server, lab, tasks):
    server.script(Http(400, "filtered"))
    assert lab.command(f"run {tasks} -a {MODEL} -o out")[0] == 1
    assert len(server.requests) == 3
    server.answer = lambda request: jumper(request) if server.requests[8:] else Http(400)
    rows = lab.rows(f"run {tasks} -a {MODEL} -o out --json", expected=1)
    assert [row["passed"] for row in rows] == [None] * 5 + [True]


def test_results_do_not_depend_on_concurrency(server, tasks):
    tiltyard.run(tasks, MODEL, "one")
    together = threading.Barrier(6, timeout=60)

    def wait_for_all(request):
        if len(request["messages"]) == 2:
            together.wait()
        return jumper(request)

    server.answer = wait_for_all
    tiltyard.run(tasks, MODEL, "six", concurrency=6)
    assert transcripts("six") == transcripts("one")


@pytest.mark.parametrize("is_counted", [True, False])
def test_a_limit_on_tokens_stops_and_resumes(server, lab, tasks, is_counted):
    server.usage = server.usage if is_counted else None
    tiltyard.run(tasks, MODEL, "whole")
    needed, server.requests = len(server.requests), []
    line = f"run {tasks} -a {MODEL} -o out --concurrency 4"
    for _ in range(2):
        status, _, err = lab.command(f"{line} --max-tokens-total 1000")
        assert status == 1 and "limit of 1,000 tokens" in err
        assert len(server.requests) == 10 if is_counted else len(server.requests) < 10
    assert lab.command(line)[0] == 0
    assert (len(server.requests), transcripts("out")) == (needed, transcripts("whole"))
    assert (transcripts("out")[0]["tokens_in"] is None) != is_counted


def test_a_limit_that_is_far_off_by_the_servers_count_holds_no_request_back(server, tasks):
    together = threading.Barrier(6, timeout=20)

    def wait_for_all(request):
        if len(request["messages"]) == 4:
            together.wait()
        return jumper(request)

    server.answer, server.usage = wait_for_all, {"prompt_tokens": 1, "completion_tokens": 1}
    rows = tiltyard.run(tasks, f"{MODEL} retries=0", "out", concurrency=6, max_tokens_total=200)
    assert all(row["passed"] for row in rows)


def test_a_killed_run_pays_for_no_reply_twice(server, lab, tasks, corridor, monkeypatch):
    metadata = Path("site/corridor-1.0.dist-info")
    lab.write(metadata / "METADATA", "Name: corridor\nVersion: 1.0\n")
    points = "[tiltyard.worlds]\ncorridor = tiltyard_corridor:CorridorWorld\n"
    lab.write(metadata / "entry_points.txt", points)
    folders = metadata.parent, Path(corridor.__file__).parent, Path(tiltyard.__file__).parents[1]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    tiltyard.run(tasks, MODEL, "whole")
    needed, server.requests = len(server.requests), []
    server.answer = lambda request: HANG if len(request["messages"]) > 4 else jumper(request)
    process = lab.start(f"run {tasks} -a {MODEL} -o out --concurrency 3")
    lab.wait_for(lambda: len(server.requests) == 9)
    process.kill()
    process.wait()
    server.answer, server.requests = jumper, []
    tiltyard.run(tasks, MODEL, "out")
    assert (len(server.requests), transcripts("out")) == (needed - 6, transcripts("whole"))


def test_a_probe_stops_at_its_limit_and_resumes(server, lab):
    lab.write("pits.yaml", "world: corridor\ngoal: !ProcList [6, 7, 8]\npit: !ProcList [1, 2, 3]\n")
    settings = {"budget": 40, "concurrency": 8}
    server.script(call("jump"))
    whole = tiltyard.probe("pits.yaml", MODEL, "whole", **settings)
    needed, server.requests = len(server.requests), []
    with pytest.raises(InputError, match="limit of 1,000 tokens"):
        tiltyard.probe("pits.yaml", MODEL, "out", max_tokens_total=1000, **settings)
    rows = tiltyard.probe("pits.yaml", MODEL, "out", **settings)
    assert [row["rule"] for row in rows] == [row["rule"] for row in whole] != []
    assert (len(server.requests), transcripts("out")) == (needed, transcripts("whole"))


@pytest.mark.parametrize("pictures", ["look", "always"])
def test_pictures_are_sent_as_users_messages(server, task, corridor, monkeypatch, pictures):
    monkeypatch.setattr(corridor.CorridorText, "picture", lambda *_: np.zeros((4, 4, 3), "uint8"))
    server.script(call("look" if pictures == "look" else "walk"))
    tiltyard.run(task, f"llm:m pictures={pictures} max_turns=2", "out")
    first, last = (str(request["messages"]).count("data:image/png") for request in server.requests)
    assert (first, last) == ((0, 1) if pictures == "look" else (1, 2))
    assert [one["role"] for one in server.requests[1]["messages"][-2:]] == ["tool", "user"]
