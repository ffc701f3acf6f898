"""The client of chat servers, and the reading of calls that are written in text."""

import json
import logging
import threading
import time
from contextlib import closing

import pytest
from chat_server import CUT_OFF, DROP, HANG, Http
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.agents._llm.client import ChatClient
from tiltyard.agents._llm.replies import (
    FatalServerError,
    ModelError,
    ServerError,
    ToolsRefusedError,
)
from tiltyard.agents._llm.server import Server
from tiltyard.agents._llm.text_calls import read_call
from tiltyard.core._errors import InputError

REQUEST = {"model": "m", "messages": [{"role": "user", "content": "Hi."}]}
GRAB = '{"name": "grab", "arguments": {"thing": "milk"}}'


def complete(request=REQUEST, **settings):
    with closing(ChatClient(Server.from_environment(), **settings)) as client:
        return client.complete(request)


@pytest.mark.parametrize("address", ["", " ", "localhost:8000", "ftp://a", "http://a:b", "http://"])
def test_there_is_no_default_address(monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    with pytest.raises(InputError, match="OPENAI_BASE_URL is not"):
        Server.from_environment()


def test_a_key_is_optional(chat_server, monkeypatch):
    assert complete() == ({"role": "assistant", "content": "Hello."}, 100, 10, False)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up\r\n")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{chat_server.url}/chat/completions?version=2")
    complete()
    assert chat_server.keys == [None, "Bearer made-up"]
    assert chat_server.paths == ["/v1/chat/completions", "/v1/chat/completions?version=2"]
    assert chat_server.requests == [REQUEST] * 2


def test_passing_faults_are_retried(chat_server):
    chat_server.script(Http(429, "wait", {"Retry-After": "0.3"}), CUT_OFF, DROP, Http(503), "Yes.")
    started = time.monotonic()
    assert complete().message["content"] == "Yes."
    assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize(
    ("answer", "kind", "requests", "words"),
    [
        (Http(401, "bad key"), FatalServerError, 1, "HTTP 401: bad key. Check OPENAI_API_KEY"),
        (Http(404, "no such model"), FatalServerError, 1, "Check the model's name"),
        (Http(307, "moved", {"Location": "/other"}), FatalServerError, 1, "HTTP 307"),
        (Http(429, "insufficient_quota"), FatalServerError, 1, "credit"),
        (Http(429, "later", {"Retry-After": "3600"}), FatalServerError, 1, "wait 3600 s"),
        (Http(429, "Too many tokens: reduce the length"), ServerError, 3, "HTTP 429"),
        (Http(400, "temperature is not supported"), ServerError, 1, "HTTP 400: temperature"),
        (Http(400, "m does not support tools"), ToolsRefusedError, 1, "tools=text"),
        (Http(400, "The maximum context length is 8192"), ModelError, 1, "HTTP 400: The max"),
        (Http(500, "the request exceeds the available context size"), ModelError, 1, "overflowed"),
        (Http(200, "overloaded"), ServerError, 3, "overloaded"),
        (Http(500, "oops"), ServerError, 3, "HTTP 500: oops"),
        (CUT_OFF, ServerError, 3, "cut off"),
        (DROP, ServerError, 3, "dropped the connection"),
        (HANG, ServerError, 2, "no reply in 0.5 s"),
    ],
)
def test_lasting_faults_are_told_apart(chat_server, answer, kind, requests, words):
    chat_server.script(answer)
    with pytest.raises(kind, match=words) as caught:
        complete(retries=2, timeout_s=0.5 if answer is HANG else 60)
    assert (caught.type, len(chat_server.requests)) == (kind, requests)


def test_waiting_in_a_servers_queue_is_no_time_out(chat_server):
    lock = threading.Lock()

    def one_at_a_time(request):
        with lock:
            time.sleep(0.1)
        return "Yes."

    chat_server.answer = one_at_a_time
    with closing(ChatClient(Server.from_environment(), timeout_s=1)) as client:
        for future in [client.submit(REQUEST) for _ in range(15)]:
            future.result()
    assert len(chat_server.requests) == 15


def test_the_limit_is_renamed_for_a_model_that_asks(chat_server):
    chat_server.script(Http(400, "Use 'max_completion_tokens' instead."), "Yes.")
    complete(REQUEST | {"max_tokens": 5})
    assert chat_server.requests[1] == REQUEST | {"max_completion_tokens": 5}


def test_keys_are_in_no_error_reply_or_log(chat_server, monkeypatch, caplog):
    secrets = "Zq81", "pass9word", "in0the0query", "in0the0path0of0the0url"
    address = chat_server.url.replace("//", f"//me:{secrets[1]}@")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/{secrets[3]}?code={secrets[2]}")
    monkeypatch.setenv("OPENAI_API_KEY", secrets[0])
    chat_server.script(" ".join(secrets[1:]), Http(401, " ".join(secrets)))
    with caplog.at_level(logging.INFO), pytest.raises(ServerError) as caught:
        reply = complete()
        complete()
    shown = f"{caught.value} {reply} {caplog.text} {Server.from_environment()}"
    assert not [secret for secret in secrets if secret in shown]


@pytest.mark.parametrize(
    "text",
    [
        GRAB,
        f"The milk is near. {GRAB}",
        f"My move:\r\n```json\r\n{json.dumps(json.loads(GRAB), indent=2)}\r\n```\r\nThen I go.",
        f"<tool_call>{GRAB}</tool_call>",
        f'<think>\n{{"name": "walk"}}\n</think>\n{GRAB}',
        f'{{"name": "walk"}}\nNo, wait.\n[{GRAB}]',
        '{"tool": "grab", "thing": "milk"}',
        f'{{"type": "function", "function": {GRAB}}}',
    ],
)
def test_a_call_in_text_is_read(text):
    assert read_call(text) == ("grab", {"thing": "milk"})


@pytest.mark.parametrize(
    "text",
    [
        "I cannot [Grab] the milk yet",
        "grab(milk)",
        f"I cannot {GRAB} yet.",
        f"I must not call {GRAB}",
        f"{GRAB} would fail.",
        f"<think>\n{GRAB}\n</think>\nI give up.",
        f"Perhaps\n{GRAB}\n</think>",
        f"<think>\n{GRAB}",
        f'Either\n{GRAB}\nor\n{{"name": "walk"}}\nwould do.',
        GRAB[:-1],
        f'{{"plan": {GRAB}, "risk": ',
        "[" * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_talk_and_thinking_are_not_obeyed(text):
    assert read_call(text) is None


def test_a_reply_that_was_cut_off_may_be_all_thinking():
    assert read_call(f"I could try this:\n{GRAB}\nbut", is_cut_off=True) is None
    assert read_call(f"{GRAB}\nand then", is_cut_off=True).name == "grab"


@given(st.text('{}[]":,.`\n nametol1'))
def test_any_thinking_before_a_call_changes_nothing(text):
    read_call(text)
    assert read_call(f"<think>{text}</think>{GRAB}") == read_call(GRAB)
