"""Inspect's own `eval`, with its mock model."""

import shlex
from importlib.util import find_spec

import pytest
from support import unavailable

import tiltyard

if find_spec("inspect_ai") is None:
    unavailable("inspect-ai is not installed")

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.model._providers.mockllm import MockLLM
from inspect_ai.solver import generate

MOCK = "mockllm/model"


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    async def count(model, text):  # in place of tiktoken, which downloads its tables
        return len(text) // 4

    monkeypatch.setattr(MockLLM, "count_text_tokens", count)
    monkeypatch.setenv("INSPECT_DISPLAY", "none")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def call(name, **arguments):
    return ModelOutput.for_tool_call(MOCK, name, arguments)


def expert(messages):
    return call("jump" if "then floor" in messages[-1].text else "walk")


def evaluate(policy, arguments, **settings):
    def reply(messages, *_):
        output = policy(messages)
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    model = get_model(MOCK, custom_outputs=reply, memoize=False)
    return inspect_ai.eval("tiltyard/play", task_args=arguments, model=model, **settings)[0]


def metrics(log):
    return {name: each.value for name, each in log.results.scores[0].metrics.items()}


def scores(log):
    return {sample.id: sample.scores["passed"] for sample in log.samples}


def test_the_manuals_examples_run(example, capsys):
    from inspect_ai._cli.main import inspect

    code = example("Inspect", "python").replace("openai/gpt-5", MOCK)
    exec(code.replace('"sample": 4', '"sample": 1, "max_turns": 2'), names := {})
    assert names["log"].status == "success" and capsys.readouterr().out.endswith("0.0\n")
    words = shlex.split(example("Inspect", "sh").replace("openai/gpt-5", MOCK))[1:]
    inspect([*words, "-T", "max_turns=1", "--log-dir", "cli"], standalone_mode=False)
    log = inspect_ai.log.read_eval_log(inspect_ai.log.list_eval_logs("cli")[0])
    tasks = tiltyard.load_tasks("zelda:locks", sample=4, difficulty="1-2")
    assert {s.id: s.metadata["task_id"] for s in log.samples} == {t.name: t.id for t in tasks}
    assert {score.answer for score in scores(log).values()} == {"out of turns"}


def test_impossible_tasks_are_left_out_and_seeds_are_a_runs(corridors):
    log = evaluate(expert, {"sources": corridors})
    assert scores(log)["far"].reason == "impossible" and scores(log)["odd"].value == "C"
    wilson = {"accuracy": 1, "low": 0.342, "high": 1, "errors": 0}
    assert metrics(log) == pytest.approx(wilson, abs=1e-3)
    rows = tiltyard.run(corridors, "random", "run")
    assert {s.id: s.metadata["seed"] for s in log.samples} == {r["task"]: r["seed"] for r in rows}
    assert log.samples[0].store["tiltyard"]["actions"] == [0, 1, 1, 1]


def test_options_epochs_and_another_solver(corridors):
    arguments = {"sources": corridors, "max_steps": 3}  # too few for `even`
    log = evaluate(expert, arguments, solver=generate(), epochs=2)
    assert log.results.scores[0].scored_samples == 2 and metrics(log)["accuracy"] == 1
    with pytest.raises(tiltyard.InputError, match="no option 'dificulty'"):
        evaluate(expert, {"sources": corridors, "dificulty": 3})


def test_bad_calls_and_replies_without_one_use_up_turns(corridors):
    cut_off = call("jump")
    cut_off.message.tool_calls[0].parse_error = "Unterminated string"
    script = [ModelOutput.from_content(MOCK, "Hm."), call("fly"), call("walk", cells=0), cut_off]
    log = evaluate(lambda _: script.pop(0), {"sources": "tasks/odd.yaml", "max_turns": 4})
    answers = [message.text for message in log.samples[0].messages[3::2]]
    for said, answer in zip(("no tool.", "'fly'", "minimum", "valid JSON"), answers, strict=True):
        assert answer.startswith("Error: ") and said in answer
    assert scores(log)["odd"].answer == "out of turns" and metrics(log)["accuracy"] == 0


def test_an_overflow_or_a_limit_is_a_failure(corridors):
    def policy(messages):
        overflow = ModelOutput.from_content(MOCK, "", stop_reason="model_length")
        return overflow if "a pit, then" in messages[1].text else call("fly")

    log = evaluate(policy, {"sources": corridors}, message_limit=5)
    assert scores(log)["even"].answer == "stopped before the end" and log.status == "success"
    assert (metrics(log)["accuracy"], metrics(log)["errors"]) == (0, 1)


def test_a_failed_server_leaves_a_range_until_the_retry(corridors):
    def policy(messages):
        if "a pit, then" in messages[1].text:
            raise ConnectionError("the server is down")
        return expert(messages)

    log = evaluate(policy, {"sources": corridors, "max_turns": 4})
    assert log.status == "error"
    assert metrics(log) == {"at_least": 0.5, "at_most": 1, "unplayed": 1, "errors": 0}
    log.eval.model_args = {}  # the mock's default reply calls no tool
    [log] = inspect_ai.eval_retry(log)
    assert log.status == "success" and metrics(log)["accuracy"] == 0.5


def test_a_picture_comes_with_the_reply_to_look():
    arguments = {"sources": "zelda:locks", "sample": 1, "pictures": True, "max_turns": 1}
    log = evaluate(lambda _: call("look"), arguments)
    sample = inspect_ai.log.read_eval_log(log.location, resolve_attachments=True).samples[0]
    assert sample.messages[-1].content[1].image.startswith("data:image/png;base64,iVBOR")
