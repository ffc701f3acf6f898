"""The contract suite: our worlds and the example keep it, and broken worlds do not."""

import ast
import re
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import gymnasium
import pytest

import tiltyard
import tiltyard.envs
import tiltyard.worlds
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.core import _registry
from tiltyard.testing import BrokenPromiseError, check_world
from tiltyard.testing._contract import PROMISES
from tiltyard.worlds import Source, Tool, Verdict
from tiltyard.worlds.voxel._sim import VoxelSim

ENV_IDS = [name for name in gymnasium.registry if name.startswith("tiltyard/")]
ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "corridor"
MANUAL = (ROOT / "docs" / "extending.md").read_text("utf-8")


@cache
def samples():
    return tiltyard.load_tasks(TEMPLATES, sample=3)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_our_worlds_keep_their_promises(env_id):
    options = dict(gymnasium.spec(env_id).kwargs)
    name = options.pop("world")
    tasks = [task for task in samples() if task.world == name][:3]
    if options.get("physics") == "tiles":  # most of the demo's levels need a running jump
        tasks[0] = tiltyard.load_tasks(TEMPLATES / "gaps.yaml")[0]
    check_world(name, tasks, seed=3, env=options)
    env = gymnasium.make(env_id, task=tasks, render_mode="rgb_array")
    env.reset(seed=3)
    assert env.render().shape[2] == 3 and env.render().std() > 0
    assert _registry.load_world(name).features(tasks[0], 3)


def test_the_manual_checks_the_example_and_lists_what_is_public(corridor, monkeypatch):
    monkeypatch.chdir(ROOT)
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], namespace)
    namespace["test_the_contract"]()
    for name in [*tiltyard.worlds.__all__, *PROMISES]:
        assert re.search(rf"`{name}\b", MANUAL), name
    assert all(getattr(tiltyard.worlds, name) for name in tiltyard.worlds.__all__)
    tree = ast.parse(Path(corridor.__file__).read_text())
    imported = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert [name for name in imported if name.startswith("tiltyard")] == ["tiltyard.worlds"]


def test_the_example_is_proved_and_drawn_and_names_its_faults(corridor, tmp_path, capsys):
    rows = tiltyard.check(EXAMPLE / "pits.yaml")
    assert [row["verdict"] for row in rows].count("solvable") == 8 and len(rows) == 12
    (tmp_path / "a.yaml").write_text("World: corridor\nGoal: 0\npits: 2\n")
    assert main(["check", str(tmp_path / "a.yaml"), "--world", "corridor"]) == 1
    said = "".join(capsys.readouterr())
    assert ":2: goal is 0" in said and "Did you mean 'pit'?" in said


def altered(change):
    """Return a flaw that passes a method's result through `change`."""
    return lambda method: lambda *arguments: change(method(*arguments), *arguments)


def forget(key):
    return altered(
        lambda result, *_: (*result[:4], {k: v for k, v in result[4].items() if k != key})
    )


def drifting(start):
    def start_where_it_stopped(env, task, seed):
        cell = getattr(env, "cell", 0)
        start(env, task, seed)
        env.cell = min(cell, 1)
        return env.observe()

    return start_where_it_stopped


def hurried(verdict, world, task, seed, options, budget=None):
    return Verdict(kind="impossible", reason="gave up") if budget else verdict


def with_family(**changes):
    return altered(lambda found, *_: [replace(found[0], **changes)])


def forgetful(verdict, world, task, seed, options, actions, budget=None):
    return world.solve(task, seed, options) if actions else verdict


def cheating(text, view, sim, slot):
    sim.step([0])
    return text


BAD_ENDING = {"passed": False, "ending": 7}
CALLS = count()
NEVER = Verdict(kind="impossible", reason="it looks hard")
FLAWS = [
    ("files", "World.write", altered(lambda text, *_: text.replace("6", "7"))),
    ("files", "World.write", altered(lambda text, *_: text.replace('"world": "corridor", ', ""))),
    ("bad_files", "World.read", lambda read: lambda self, s: (s.text[0], read(self, s))[1]),
    ("options", "World.read_options", lambda _: lambda self, given: {"max_steps": 10}),
    ("environment", "Env.observe", altered(lambda seen, *_: seen + 2)),
    ("endings", "Env.advance", forget("passed")),
    ("endings", "Env.advance", altered(lambda result, *_: (*result[:2], False, False, {}))),
    ("ending_words", "Env.step", altered(lambda r, *_: (*r[:4], r[4] | BAD_ENDING))),
    ("solving_from_states", "World.solve_from", altered(forgetful)),
    ("solving_from_states", "World.solve_from", altered(lambda v, *a: NEVER if a[4] else v)),
    ("repeatability", "Env.start", drifting),
    ("copied_states", "Env.restore_state", lambda _: lambda env, state: env.start(env.task, 0)),
    ("verdicts", "World.solve", altered(lambda v, *_: replace(v, reason=f"try {next(CALLS)}"))),
    ("solutions", "World.solve", altered(lambda v, *_: replace(v, solution=v.solution[:-1]))),
    ("solutions", "World.solve", altered(lambda v, *_: replace(v, solution=(*v.solution, 0)))),
    ("impossibility", "World.solve", altered(lambda *_: NEVER)),
    ("impossibility", "World.solve", altered(hurried)),
    ("instances", "World.instance_key", lambda _: lambda *_: "always"),
    ("drawings", "World.draw", altered(lambda drawing, *_: replace(drawing, frame_count=1))),
    ("drawings", "World.draw", altered(lambda d, *_: replace(d, background=[], figures=[]))),
    ("descriptions", "World.features", lambda _: lambda *_: {"distance": float("nan")}),
    ("ablations", "World.ablations", altered(lambda found, *_: found * 2)),
    ("ablations", "World.ablations", altered(lambda f, *given: [f[0]._replace(options=given[3])])),
    ("audits", "World.touched", lambda _: lambda *_: ["a pit", "a pit"]),
    ("audits", "World.trivial_agents", lambda _: lambda *_: {"blind": lambda seen: 7}),
    ("families", "World.families", with_family(needs=("a rope",))),
    ("families", "World.families", with_family(schedule={"goal": [30] * 10})),
    ("families", "World.families", with_family(build=lambda *_: None)),
    ("families", "World.ablations", altered(lambda f, *given: [f[0]._replace(options=given[3])])),
    ("text_tools", "Text.tools", altered(lambda tools, *_: [*tools, Tool("reset", "Again.")])),
    ("text_tools", "Text.tools", altered(lambda tools, *_: [*tools, Tool("a b", "Wait.")])),
    ("text_tools", "Text.tools", altered(lambda tools, *_: [Tool("go", "Go.", {"n": {}})])),
    ("text_tools", "Text.tools", altered(lambda t, v: [*t, Tool("go", f"{v.task.content}")])),
    ("text_episodes", "Text.describe", altered(lambda text, *_: f"{text} {next(CALLS)}")),
    ("text_episodes", "Text.describe", altered(cheating)),
    ("text_episodes", "Text.env_options", lambda _: {"max_steps": 11}),
    ("text_episodes", "Text.picture", lambda _: lambda *_: "a picture"),
]  # fmt: skip


def tasks_of(world, *texts):
    return [world.read(Source(text, Path(f"{n}.yaml")))[0] for n, text in enumerate(texts)]


@pytest.mark.parametrize(("promise", "place", "flaw"), FLAWS)
def test_a_broken_promise_is_named(corridor, monkeypatch, promise, place, flaw):
    world = corridor.CorridorWorld()
    tasks = tasks_of(world, "goal: 6", "{goal: 9, pit: 2}")
    check_world(world, tasks)
    owner, method = place.split(".")
    kind = getattr(corridor, f"Corridor{owner}")
    monkeypatch.setattr(kind, method, flaw(getattr(kind, method)))
    with pytest.raises(BrokenPromiseError, match=re.escape(PROMISES[promise].__doc__)) as caught:
        check_world(world, tasks, max_steps=50)
    place = "corridor:pits at difficulty " if promise == "families" else ""
    assert re.match(rf"On {place}\d, ", caught.value.broken[promise])


def test_a_simulator_whose_slots_interfere_is_named(monkeypatch):
    monkeypatch.setattr(
        VoxelSim, "observe_slot", lambda sim, slot, own=VoxelSim.observe_slot: own(sim, 0)
    )
    with pytest.raises(BrokenPromiseError) as caught:
        check_world("voxel", [task for task in samples() if task.world == "voxel"])
    assert list(caught.value.broken) == ["batches"]


def test_the_example_gets_a_vector_environment(corridor, monkeypatch):
    monkeypatch.setattr(gymnasium.envs.registration, "registry", dict(gymnasium.registry))
    tiltyard.envs.register("Corridor-v0", "corridor")
    tasks = tiltyard.load_tasks(EXAMPLE / "pits.yaml")
    task, row = next(
        pair for pair in zip(tasks, tiltyard.check(tasks), strict=True) if pair[1]["solution"]
    )
    envs = gymnasium.make_vec("Corridor-v0", 2, task=task)
    envs.reset(seed=row["seed"])
    for action in row["solution"]:
        seen, *_, info = envs.step([action, action])
    assert seen in envs.observation_space and info["passed"].all()


def test_each_promise_is_shown_to_fail_and_none_passes_unasked(corridor):
    assert {promise for promise, _, _ in FLAWS} == PROMISES.keys() - {"batches"}
    world = corridor.CorridorWorld()
    for tasks, message in ([], "no task was"), (tasks_of(world, "goal: 99"), "no task is solvable"):
        with pytest.raises(tiltyard.InputError, match=message):
            check_world(world, tasks)
