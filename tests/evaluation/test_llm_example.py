"""examples/household_llm.py, against servers that the tests start on loopback."""

import json
import re
import runpy
import shlex
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import unavailable

import tiltyard
from tiltyard.evaluation._store.store import Store

EXAMPLE = Path(__file__).parents[2] / "examples/household_llm.py"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MILK = """
world: household
scene: apartment1
setup: [milk ON kitchen_counter, character INSIDE bedroom]
goal: [milk INSIDE fridge, fridge CLOSED]
"""
LAMP = """
world: household
scene:  # tiny, since the model's time goes into reading it
  nodes:
  - {id: 1, class_name: bedroom, category: Rooms, properties: [], states: []}
  - {id: 2, class_name: character, category: Characters, properties: [], states: []}
  - {id: 3, class_name: tablelamp, category: Lamps, properties: [HAS_SWITCH], states: ["OFF"]}
  edges:
  - {from_id: 2, relation_type: INSIDE, to_id: 1}
  - {from_id: 3, relation_type: INSIDE, to_id: 1}
goal: [tablelamp ON]
"""
read_step = runpy.run_path(str(EXAMPLE))["read_step"]


@contextmanager
def serving(answer):
    """Yield an address, and its requests. `answer(messages)` gives text, or an HTTP status."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = answer(body["messages"])
            requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            self.send_response(text if isinstance(text, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("LLM_API_KEY", "made-up")

    def play(task, url, **env):
        (tmp_path / "task.yaml").write_text(task)
        words = shlex.join([sys.executable, str(EXAMPLE), "--url", url, "--model", "small"])
        agent, folder = f"llm=cmd:--env actions=text {words}", tmp_path / "out"
        [row] = tiltyard.run(tmp_path / "task.yaml", agent, folder, env=env, prove=False)
        with Store.open(folder) as store:
            [episode] = store.episodes()
        return row, episode.actions

    return play


def test_right_answers_pass_however_they_are_put(play):
    answers = [
        503,
        "I'm not sure — 🤔",
        "<think>[Grab] <milk> (102)? Too far.</think>Sure! Go to the milk.",
        "**Action:** `[grab] milk (1)`",
        "1. [Walk] <freezer> (77)\n2. [Open] <freezer> (77)",
        "```\nOPEN freezer\n```",
        "Put the milk in the freezer.",
        "[Close] <freezer> (77)",
    ]
    with serving(lambda messages: answers.pop(0)) as (url, requests):
        row, steps = play(MILK, url)
    assert row["passed"] and len(steps) == 7
    assert {(r["path"], r["key"], r["model"]) for r in requests} == {
        ("/v1/chat/completions", "Bearer made-up", "small")
    }
    assert "failed" in requests[2]["messages"][-1]["content"]


def test_a_refusing_server_leaves_the_episode_unplayed(play, capfd):
    with (
        serving(lambda messages: 401) as (url, requests),
        pytest.raises(tiltyard.InputError, match="1 episode unplayed"),
    ):
        play(MILK, url)
    assert len(requests) == 1 and "401" in capfd.readouterr().err


def test_a_prompt_that_is_too_long_is_a_failure(play):
    with serving(lambda messages: 400) as (url, _), pytest.warns(match="no valid action"):
        assert play(MILK, url)[0]["passed"] is False


@pytest.mark.parametrize(
    ("answer", "step"),
    [
        ("[SWITCH_ON] <floor_lamp> (3)", "[SwitchOn] <floor_lamp> (3)"),
        ("Turn the floor lamp off", "[SwitchOff] <floor_lamp> (3)"),
        ("The goal is near. I will walk to lamp 5.", "[Walk] <lamp> (5)"),
        ('{"action": "[Walk] <lamp> (99)"}', "[Walk] <lamp> (4)"),
        ("stand up", "[StandUp]"),
        ("Try this: [Touch] <lamp> (4)", "[Touch] <lamp> (4)"),
        ("", ""),
    ],
)
def test_sloppy_answers_are_read(answer, step):
    assert read_step(answer, "- <floor_lamp> (3)\n- <lamp> (4)\n- <lamp> (5)") == step


def small_model():
    if not find_spec("transformers") or not find_spec("torch"):
        unavailable("transformers is not installed")
    import transformers

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).float()
    except OSError:
        unavailable(f"{MODEL} cannot be downloaded")

    def answer(messages):
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        tokens = tokenizer(text, return_tensors="pt")
        output = model.generate(**tokens, max_new_tokens=14, do_sample=False)
        return tokenizer.decode(output[0, tokens["input_ids"].shape[1] :], skip_special_tokens=True)

    return answer


def test_a_small_real_model_takes_steps_and_hears_how_they_went(play):
    with serving(small_model()) as (url, requests):
        row, steps = play(LAMP, url, max_steps=2)
    assert row["error"] is None and len(requests) == len(steps) == 2
    first, second = (request["messages"][-1]["content"] for request in requests)
    for step in steps:  # too small a model to pass, but it picks a verb and a thing that it sees
        named = re.fullmatch(r"\[\w+\] (<\w+> \(\d+\)).*", step)
        assert named and named[1] in first
    assert f"Last step: {steps[0]}" in second
