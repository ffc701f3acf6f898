"""A chat model as the builder's language stage, on a scripted server."""

import json
import random
from pathlib import Path

import pytest
from chat_server import DROP, HANG, Http

import tiltyard
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError

MODEL = "llm:org/model:8b"
KEY = "k3y-of-the-scripted-server"
START, TARGET = [[0, -1, 0, 3]], [[1, -1, 0, 1]]
ROW = {"id": "a", "instruction": "a blue one beside it instead", "start": START, "target": TARGET}
EDITS = '{"remove": [[0, -1, 0]], "add": [[1, -1, 0, "blue"]], "question": null}'


@pytest.fixture(autouse=True)
def server(chat_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Path("tasks.jsonl").write_text(json.dumps(ROW) + "\n")
    chat_server.script(EDITS)
    return chat_server


def predict(options="", **keywords):
    [row] = tiltyard.predict_blocks("tasks.jsonl", language=f"{MODEL} {options}", **keywords)
    return row


def test_the_model_is_told_the_start_and_the_instruction_only(server):
    row = predict("temperature=0 seed=3 system='Be exact.'")
    assert row == {"id": "a", "blocks": TARGET, "question": None, "confidence": None}
    [request] = server.requests
    system, user = request.pop("messages")
    assert request == {"model": "org/model:8b", "temperature": 0, "seed": 3}
    assert system == {"role": "system", "content": "Be exact."}
    assert user["content"].endswith(f'[[0, -1, 0, "red"]]\n\nInstruction: {ROW["instruction"]}')
    assert server.keys == [f"Bearer {KEY}"]


@pytest.mark.parametrize(
    "reply",
    [
        f'<think>\n{{"add": [[5, 5, 5, "red"]]}}\n</think>Here it is:\n```json\n{EDITS}\n```',
        '{"Remove": [[0, -1, 0, "red"]], "add": [[1, -1, 0, 1]], "why": "as asked"}',
        '{"remove": [{"x": 0, "y": -1, "z": 0}],\n'
        ' "add": [{"color": "Blue", "x": 1, "y": -1, "z": 0}], "question": ""}',
    ],
)
def test_edits_are_read_as_models_write_them(server, reply):
    server.script(reply)
    row = predict()
    assert (row["blocks"], row["question"]) == (TARGET, None)


@pytest.mark.parametrize(
    ("reply", "asked"),
    [
        ("On which side?", "On which side?"),
        ('{"question": "On which\\u001b side?"}', "On which\\x1b side?"),
        ('{"add": [], "remove": []}', "What should I build"),
        ("", "does not end with edits"),
        (f"I would not answer {EDITS} to that.", "does not end with edits"),
        ({"content": EDITS[:40], "finish_reason": "length"}, "raise max_tokens"),
        ('{"add": [[1, -1, 0, "blue"], [9, -1, 0, "blue"]]}', "outside the build zone"),
        ('{"add": [[1, -1, 0, "pink"]]}', "unknown colour"),
        ('{"add": [[1, -1, 0, "blue"]], "remove": [[2, -1, 0]]}', "not there"),
        ('{"add": [[1, -1, 0, "blue"]], "move": [[0, -1, 0]]}', "edits named 'move'"),
    ],
)
def test_a_reply_without_usable_edits_is_a_question(server, reply, asked):
    server.script(reply)
    row = predict()
    assert row["blocks"] == START and asked in row["question"]


def test_any_reply_gives_a_change_or_a_question(server):
    rng = random.Random(0)
    values = [None, True, 1.5, "x", {}, {"x": 0}, [0, -1, 0], [[]], [{"x": []}], [[0, 0, 0, {}]]]
    for _ in range(12):
        server.script(json.dumps({key: rng.choice(values) for key in json.loads(EDITS)}))
        row = predict()
        assert row["blocks"] == START and row["question"]


def test_a_guess_is_built_only_on_request(server, capsys):
    server.script(EDITS.replace("null", '"On the right?"'))
    Path("start.json").write_text(json.dumps(START))
    assert main(["voxel", "build", "move it", "--start", "start.json", "--language", MODEL]) == 1
    assert capsys.readouterr().out == "On the right?\n" and not Path("build.gif").exists()
    row = tiltyard.build_structure("move it", start=START, language=MODEL, guess=True)
    assert row["complete"] and row["blocks"] == TARGET


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Http(500, f"no GPU for {KEY}"), "HTTP 500: no GPU for"),
        (Http(400, "maximum context length is 9"), "the model overflowed its context"),
        (DROP, "dropped the connection"),
        (HANG, "no reply in 0.3 s"),
    ],
)
def test_a_failure_is_the_rows_error(server, answer, cause):
    server.script(answer)
    row = predict("retries=0", timeout=0.3 if answer is HANG else None)
    assert row.keys() == {"id", "error"} and cause in row["error"] and KEY not in row["error"]


def test_a_refused_key_stops_the_command_and_is_not_shown(server, capsys):
    Path("tasks.jsonl").write_text(3 * (json.dumps(ROW) + "\n"))
    server.script(f"Is your key {KEY}?", Http(401, f"bad key {KEY}"))
    assert main(["voxel", "predict", "tasks.jsonl", "--language", MODEL]) == 1
    shown = "".join(capsys.readouterr())
    assert "Is your key" in shown and "HTTP 401" in shown and KEY not in shown
    assert len(server.requests) == 2


def test_a_scoring_resumes_after_a_failure_and_asks_once(server):
    def score(options=""):
        return tiltyard.score_builder("tasks.jsonl", "out", language=f"{MODEL} {options}")

    server.script(Http(503, "busy"), EDITS)
    with pytest.raises(InputError, match=r"a: .*HTTP 503: busy"):
        score("retries=0")
    assert [mean["f1_strict"] for mean in score()][:2] == [1, 1]
    assert score() and len(server.requests) == 2
    with pytest.raises(InputError, match="temperature"):
        score("temperature=1")


def test_the_builder_agent_takes_a_chat_model(server):
    agent = f"builder --language {MODEL}"
    server.script(Http(503, f"busy {KEY}"), EDITS)
    with pytest.warns(RuntimeWarning, match="1 episode unplayed"):
        [row] = tiltyard.run("tasks.jsonl", f"{agent} retries=0", "out")
    assert row["passed"] is None and "HTTP 503: busy" in row["error"]
    [row] = tiltyard.run("tasks.jsonl", agent, "out")
    assert (row["agent"], row["passed"], len(server.requests)) == (agent, True, 2)
    files = filter(Path.is_file, Path("out").rglob("*"))
    assert not any(KEY.encode() in file.read_bytes() for file in files)

    server.script(Http(400, "maximum context length is 9"), Http(401, "who?"))
    with pytest.warns(RuntimeWarning, match="no valid action"):
        [row] = tiltyard.run("tasks.jsonl", agent, "overflow")
    assert row["passed"] is False and "overflowed" in row["error"]
    with pytest.raises(InputError, match="HTTP 401"):
        tiltyard.run("tasks.jsonl", agent, "refused")


def test_bad_settings_are_refused_before_any_request(server, monkeypatch):
    with pytest.raises(InputError, match="history does not apply"):
        predict("history=3")
    with pytest.raises(InputError, match="two names"):
        predict(model=MODEL)
    with pytest.raises(InputError, match="no language stage"):
        tiltyard.run("tasks.jsonl", f"scripted --language {MODEL}", "out")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(InputError, match="no default address"):
        predict()
    with pytest.raises(InputError, match="no default address"):
        tiltyard.run("tasks.jsonl", f"builder --language {MODEL}", "out")
    assert not server.requests
