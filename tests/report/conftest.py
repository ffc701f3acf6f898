from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from toy_world import DEFAULT_OPTIONS, RIGHT, STAY

import tiltyard
from tiltyard.core import _registry
from tiltyard.core._endings import AGENT_ERROR
from tiltyard.core._source import Source
from tiltyard.core._task import OUT_OF_TIME, PASSED, Verdict
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store


@pytest.fixture
def worlds(monkeypatch):
    """The installed worlds: the toy one, under two names."""
    names = ("corridor", "hallway")
    points = {
        name: EntryPoint(name, "toy_world:CorridorWorld", "tiltyard.worlds") for name in names
    }
    monkeypatch.setattr(_registry, "_world_entry_points", lambda: points)
    _registry.load_world.cache_clear()
    yield points
    _registry.load_world.cache_clear()


def walker(entry, number):
    return True


def timid(entry, number):
    return entry.labels.get("distance") == "near"


def corridors():
    """Thirty-six tasks. A wall makes twelve impossible, and `paint` changes nothing."""
    for index in range(36):
        distance, has_wall = ("near", "far")[index % 2], index % 3 == 0
        yield {
            "name": f"corridor/{index:05}",
            "goal": 2 if distance == "near" else 9,
            **({"wall": 1} if has_wall else {}),
            "labels": {
                "template": "corridor.yaml",
                "distance": distance,
                "wall": "yes" if has_wall else "no",
                "paint": ("red", "green", "blue")[index // 6 % 3],
            },
        }


@pytest.fixture
def make_run(tmp_path, worlds):
    """Write a store. An agent says of each episode: True, False, an error, or None if missing."""

    def make(tasks=None, agents=None, *, episodes=1, prove=True, with_actions=True, name="run"):
        agents = agents or {"walker": walker, "timid": timid}
        with Store.draft() as store:
            store.describe(
                command=["tiltyard", "run", "my corridors.yaml"],
                versions={"tiltyard": tiltyard.__version__, "corridor": 1},
                settings={"episodes": episodes, "prove": prove},
                players={
                    name: {"corridor": {"target": name, "code": {}, "options": DEFAULT_OPTIONS}}
                    for name in agents
                },
            )
            for agent in agents:
                store.add_agent(agent)
            for given in corridors() if tasks is None else tasks:
                entry, proof = add_task(store, dict(given), prove)
                for agent, decide in agents.items():
                    for number in range(episodes):
                        result = decide(entry, number)
                        if result is not None:
                            episode = play(entry, proof, agent, number, result)
                            if not with_actions:
                                episode = replace(episode, actions=None, steps=None)
                            store.add_episode(episode)
            store.save(tmp_path / name)
        return tmp_path / name

    return make


def add_task(store, given, prove):
    name, labels = given.pop("name"), given.pop("labels", {})
    origin, world_name = given.pop("origin", "corridor.yaml"), given.pop("world", "corridor")
    values = {"length": 10, "goal": 3, "tag": len(name) + store.count_entries()} | given
    text = "".join(f"{key}: {value}\n" for key, value in values.items())
    world, path = _registry.load_world(world_name), f"tasks/{name}.yaml"
    [task] = world.read(Source(text, Path(path)))
    entry = Entry(
        name=name, world=world_name, task_id=task.id, path=path, origin=origin, labels=labels
    )
    store.add_entry(entry, text)
    unknown = Verdict(kind="unknown", reason="No proof was asked for.")
    proof = Proof(
        instance=world.instance_key(task, 0, DEFAULT_OPTIONS),
        task_id=task.id,
        seed=0,
        options=DEFAULT_OPTIONS,
        verdict=world.solve(task, 0, DEFAULT_OPTIONS) if prove else unknown,
        warnings=tuple(map(str, world.lint(task, 0, DEFAULT_OPTIONS))),
        features={"distance": values["goal"], "wall": values.get("wall", 99)},
    )
    store.add_proof(proof)
    return entry, proof


def play(entry, proof, agent, number, result):
    goal = proof.features["distance"]
    common = {"entry": entry.name, "agent": agent, "number": number, "seed": number}
    common |= {"instance": proof.instance, "options": DEFAULT_OPTIONS}
    if isinstance(result, str):
        common["ending"] = AGENT_ERROR
        return EpisodeRecord(
            **common, passed=False, reward=None, steps=1, actions=None, error=result
        )
    passed = result and goal < min(proof.features["wall"], 10)
    actions = (RIGHT,) * goal if passed else (RIGHT,) + (STAY,) * 11
    common["ending"] = PASSED if passed else OUT_OF_TIME
    return EpisodeRecord(
        **common, passed=passed, reward=passed - 0.25, steps=len(actions), actions=actions
    )
