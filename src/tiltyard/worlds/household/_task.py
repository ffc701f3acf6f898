"""Task files: a scene, edits to it, and a goal."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap
from pathlib import Path
from typing import Any

import msgspec
import yaml

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._fields import FieldReader, match_name
from tiltyard.core._identity import hash_text
from tiltyard.core._json import parse_json
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.core._yaml import ODD_SPACE, PlainData
from tiltyard.worlds.household._catalogue import Catalogue, load_catalogue
from tiltyard.worlds.household._dialects import default_dialect
from tiltyard.worlds.household._goal import NO_CONDITIONS, Goal, read_goal, read_sentence
from tiltyard.worlds.household._graph import Edge, Graph, Node, graph_from_json, parse_graph
from tiltyard.worlds.household._setup import apply_setup, plain_setup
from tiltyard.worlds.household._shipped import APARTMENTS, load_scene, shipped_name
from tiltyard.worlds.household._terms import DIALECT, MAX_STEPS, OPTIONS, Hiding

WORLD = "household"
KEYS = ("world", "title", "scene", "dialect", "max_steps", *Hiding._fields, "setup", "goal")
BASE_STEPS, STEPS_PER_CONDITION = 30, 10
MAX_SETUP = 500
ANY_GOAL = "anything"  # how a file says that it has no conditions on purpose
CACHED_SCENES = 16  # a run's tasks often repeat a few

_SCENE_KEY = ',"scene":'  # the last one, in the JSON that we write
_ENCODER = msgspec.json.Encoder(order="deterministic")  # which sorts sets
_stored_scene = lru_cache(CACHED_SCENES)(parse_graph)


class _Edge(msgspec.Struct, gc=False):
    from_id: int
    relation_type: str
    to_id: int


class _Scene(msgspec.Struct):
    nodes: list[Node]
    edges: list[_Edge]


@dataclass(frozen=True, slots=True)
class HouseholdTask:
    """The content of a household task."""

    title: str
    graph: Graph  # after the setup; read it only
    goal: Goal
    dialect: str
    max_steps: int
    text: str  # a file that stands alone
    hiding: Hiding

    def hiding_under(self, options: Options) -> Hiding:
        """Return what the task or the options hide."""
        return Hiding(*(own or options[key] for key, own in self.hiding._asdict().items()))


def make_task(
    graph: Graph,
    goal_data: Any,
    *,
    name: str,
    dialect: str | None = None,
    title: str = "",
    max_steps: int | None = None,
    catalogue: Catalogue | None = None,
) -> Task:
    """Make a task of a scene. With `goal_data` None, any episode passes."""
    goal_data = NO_CONDITIONS if goal_data is None else goal_data
    goal = read_goal(goal_data, graph, catalogue or load_catalogue())
    head = {"title": title, "dialect": dialect or default_dialect(graph)}
    return _task(name, None, graph, goal, head, max_steps)


def with_scene(task: Task, graph: Graph) -> Task:
    """Return a task with another scene, which has all the nodes of its goal."""
    own: HouseholdTask = task.content
    head = _head(own.title, own.dialect, own.hiding)
    return _task(task.name, None, graph, own.goal, head, own.max_steps)


def generated_task(graph: Graph, goal: Goal, title: str, max_steps: int, hiding: Hiding) -> Task:
    """Make a task under `strict`, with the id that reading its file gives, several times faster.

    Names must be ASCII, and boxes floats of ordinary size, which msgspec spells as `json` does.
    """
    texts = [condition.text for condition in goal.conditions]
    document = {"world": WORLD, **_head(title, "strict", hiding), "max_steps": max_steps}
    scene = _Scene(list(graph.nodes.values()), list(starmap(_Edge, sorted(graph.edges))))
    text = _file_text(document | {"goal": texts}, _ENCODER.encode(scene).decode())
    content = HouseholdTask(title, graph, goal, "strict", max_steps, text, hiding)
    return Task(world=WORLD, id=hash_text(text), content=content, name="")


def _head(title: str, dialect: str, hiding: Hiding) -> dict[str, Any]:
    hidden = {key: True for key, is_hidden in hiding._asdict().items() if is_hidden}
    return {"title": title, "dialect": dialect, **hidden}


def default_steps(conditions: int) -> int:
    return BASE_STEPS + STEPS_PER_CONDITION * conditions


def read_task(source: Source) -> Task:
    # A file with a whole graph in it is read many times faster as JSON, which has no lines.
    if source.text.startswith("{"):
        with suppress(InputError):
            if source.is_stored and (scene := scene_text(source.text)):
                data = parse_json(source.text.replace(scene, "null"), source.path)
                data["scene"] = _stored_scene(scene).copy()
            else:
                data = parse_json(source.text, source.path)
            return _read(data, source)
    plain = PlainData(source.yaml)
    return _read(plain.value, source, plain.line_of)


def scene_text(text: str) -> str | None:
    """Return the graph in a task's text as we write it, or None if that names an apartment."""
    return text.partition(_SCENE_KEY)[2].removesuffix("}\n") if text.startswith("{") else None


def _read(data: Any, source: Source, line_of: Callable[[Any], int | None] = lambda _: None) -> Task:
    reader = FieldReader(source.path, line_of, is_stored=source.is_stored)
    if not isinstance(data, dict) or any(match_name(str(key), ["nodes"]) for key in data):
        message = "this is not a household task. Write a mapping with `scene` and `goal`."
        raise InputError(Problem(message, *reader.place(data)))
    fields = reader.fields(data, KEYS)
    for key, example in ("scene", "apartment1"), ("goal", "[milk INSIDE fridge]"):
        if key not in fields and not reader.errors:
            fields.fail(None, f"the task has no {key}. Add one, such as `{key}: {example}`.")
    reader.finish()
    scene, catalogue = fields["scene"], load_catalogue()
    is_shipped = isinstance(scene, str) and scene.strip().lower() in APARTMENTS
    head: dict[str, Any] = {
        "title": str(fields.get("title", "")).strip(),
        "dialect": fields.read("dialect", DIALECT),
    }
    head |= {key: True for key in Hiding._fields if fields.read(key, OPTIONS[key])}
    max_steps = fields.read("max_steps", MAX_STEPS)
    with reader.at(fields.place("setup")):
        setup = listed_edits(fields.get("setup", []))
    with reader.at(fields.place("scene")):
        if isinstance(scene, str):
            graph = load_scene(scene, source.path.parent)
        else:
            graph = scene if isinstance(scene, Graph) else graph_from_json(scene)
    reader.finish()
    head["dialect"] = head["dialect"] or default_dialect(graph)
    for item in setup:
        with reader.at(item, data):
            apply_setup(graph, read_sentence(item), catalogue)
        reader.finish()  # later edits may depend on this one
    is_any = isinstance(fields["goal"], str) and fields["goal"].strip().lower() == ANY_GOAL
    goal = read_goal(NO_CONDITIONS if is_any else fields["goal"], graph, catalogue, reader)
    if is_shipped:
        head |= {"scene": scene.strip().lower(), "setup": [str(read_sentence(i)) for i in setup]}
    return _task(source.path.stem, source.path, graph, goal, head, max_steps)


def listed_edits(setup: Any) -> list[Any]:
    if isinstance(setup, dict):  # its keys give a template's choices their names
        setup = list(setup.values())
    items = setup if isinstance(setup, list) else [setup]
    if len(items) > MAX_SETUP:
        raise InputError(f"the setup is over the limit of {MAX_SETUP} edits. Edit the scene.")
    return [item for item in items if item is not None]  # a template may leave an edit out


def _task(
    name: str, path: Path | None, graph: Graph, goal: Goal, head: dict[str, Any], limit: int | None
) -> Task:
    max_steps = limit or default_steps(len(goal.conditions))
    texts = [condition.text for condition in goal.conditions]
    document = {"world": WORLD, **head, "max_steps": max_steps, "goal": texts}
    shown = document | {"goal": texts or ANY_GOAL}
    if "scene" in document:
        is_plain = not ODD_SPACE.search(head["title"])  # or else it needs quotes
        text = yaml.safe_dump(shown, sort_keys=False, allow_unicode=is_plain)
        task_id = _apartment_task_id(document, document["scene"], graph)
    else:
        written, hashed, apartment = _encode(tuple(graph.nodes.values()), frozenset(graph.edges))
        text, task_id = _file_text(shown, written), hash_text(_file_text(document, hashed))
        if apartment:
            task_id = _apartment_task_id(document, apartment, graph)
    hiding = Hiding(*(key in head for key in Hiding._fields))
    content = HouseholdTask(head["title"], graph, goal, head["dialect"], max_steps, text, hiding)
    return Task(world=WORLD, id=task_id, content=content, name=name, path=path)


def _file_text(document: dict[str, Any], scene: str) -> str:
    start = json.dumps(document, separators=(",", ":")).removesuffix("}")
    return f"{start}{_SCENE_KEY}{scene}}}\n"


@lru_cache(CACHED_SCENES)
def _encode(nodes: tuple[Node, ...], edges: frozenset[Edge]) -> tuple[str, str, str | None]:
    """Return a graph's JSON as it is written and as it is hashed, and the apartment that it is."""
    graph = Graph({node.id: node for node in nodes}, set(edges))
    data = graph.to_json()
    written = json.dumps(data, separators=(",", ":"))
    for node in data["nodes"]:
        box = node["bounding_box"]
        node["bounding_box"] = box and {key: list(map(float, box[key])) for key in box}
    return written, json.dumps(data, separators=(",", ":")), shipped_name(graph)


def _apartment_task_id(document: dict[str, Any], scene: str, graph: Graph) -> str:
    """The title and the goal's wording and order count, since an agent is shown them."""
    edits = plain_setup(load_scene(scene), document.get("setup", []), graph, load_catalogue())
    fields = document | {"scene": scene, "setup": edits}
    keys = ("world", "title", "dialect", "scene", "setup", "max_steps", "goal", *Hiding._fields)
    return hash_text(json.dumps({key: fields[key] for key in keys if key in fields}))
