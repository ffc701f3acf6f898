"""A resumed run never returns what another agent played, and takes the same agent back."""

import json
from pathlib import Path

import numpy as np
import pytest

import tiltyard

HEADER = "import json, os, random\nimport numpy as np\n"


def run(**settings):
    return tiltyard.run("task.yaml", "mine.py:act", "out", prove=False, **settings)


def write_agent(lab, body):
    lab.task()
    lab.write("mine.py", HEADER + body)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("door_key.npy", "A = int(np.load('door_key' + '.npy'))"),
        ("w.npy", "A = int(np.load('w' + '.npy', mmap_mode='r+'))"),
        ("w.npy", "F = 'w' + '.npy'\nos.path.exists(F) or np.save(F, 0)\nA = int(np.load(F))"),
    ],
)
def test_weights_are_noticed_however_they_are_opened(lab, name, start):
    write_agent(lab, f"{start}\ndef act(seen): return A")
    if "exists" not in start:
        np.save(name, 0)
    assert not run()[0]["passed"]
    np.save(name, 1)
    with pytest.raises(tiltyard.InputError, match="has changed"):
        run()
    np.save(name, 0)
    assert not run()[0]["passed"]


@pytest.mark.parametrize(
    ("action", "named"),
    [
        ("int(open(f'ck/{os.environ[\"CKPT\"]}/w.txt').read())", "ck/1/w.txt"),
        ("int(open(f'ck/{max(os.listdir(\"ck\"))}/w.txt').read())", "ck/1/w.txt"),
        ("int(os.environ['CKPT'])", "acts otherwise on task"),
    ],
)
def test_a_checkpoint_chosen_while_playing_is_noticed(lab, monkeypatch, action, named):
    write_agent(lab, f"def act(seen): return {action}")
    for step in "01":
        monkeypatch.setenv("CKPT", step)
        lab.write(f"ck/{step}/w.txt", step)
        if step == "0":
            assert run() == run()
    with pytest.raises(tiltyard.InputError, match=named):
        run()


def test_weights_that_change_only_a_late_episode_are_noticed(lab):
    body = "F = 'w' + '.npy'\nos.path.exists(F) or np.save(F, [1] * 8)\nW = np.load(F)\n"
    body += "def act(seen): return W[int(seen['compass'][0])]\nact.env_options = {'compass': 1}"
    write_agent(lab, body)
    tasks = [lab.task(f"{goal}.yaml", goal=goal) for goal in range(1, 8)]
    tiltyard.run(tasks, "mine.py:act", "out")
    np.save("w.npy", [1] * 7 + [0])
    with pytest.raises(tiltyard.InputError, match="acts otherwise on 7"):
        tiltyard.run(tasks, "mine.py:act", "out")


def test_a_cache_may_grow(lab, caplog):
    write_agent(lab, "C = json.load(open('cache.json'))\ndef act(seen): return C['a']")
    Path("cache.json").write_text(json.dumps({"a": 1}))
    first = run(episodes=6)
    Path("cache.json").write_text(json.dumps({"a": 1, "b": 2}))
    assert run(episodes=6) == run(episodes=6) == first
    assert caplog.text.count("checking all stored episodes") == 1


def test_an_unrepeatable_agent_resumes_until_its_files_change(lab, monkeypatch):
    body = "open('notes.txt').read()\ndef act(seen): return random.SystemRandom().choice([0, 2])"
    write_agent(lab, body)
    lab.write("notes.txt", "a")
    settings = {"env": {"max_steps": 60}}
    first = run(**settings)
    assert run(**settings) == first
    lab.write("notes.txt", "b")
    with pytest.raises(tiltyard.InputError, match=r"notes\.txt.*TILTYARD_TRUST_AGENT"):
        run(**settings)
    monkeypatch.setenv("TILTYARD_TRUST_AGENT", "1")
    assert run(**settings) == first


def test_a_key_may_be_renewed(lab, caplog):
    write_agent(lab, "open('api_key.txt').read()\ndef act(seen): return 1")
    for key in "old", "new":
        lab.write("api_key.txt", key)
        assert run()[0]["passed"] and "checking" not in caplog.text
    assert b"api_key" not in Path("out/results.sqlite").read_bytes()


def test_a_refused_probe_keeps_its_findings(lab, monkeypatch):
    write_agent(lab, "def act(seen): return int(os.environ['CKPT'])")
    monkeypatch.setenv("CKPT", "0")
    tiltyard.probe(lab.template(), "mine.py:act", "out", budget=20)
    monkeypatch.setenv("CKPT", "1")
    with pytest.raises(tiltyard.InputError, match="acts otherwise"):
        tiltyard.probe("walls.yaml", "mine.py:act", "out", budget=20)
    assert lab.command("report out")[0] == 0
