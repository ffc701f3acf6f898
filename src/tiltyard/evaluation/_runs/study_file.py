"""Settling a run from what was asked and, if the source is a study, from that file."""

import difflib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tiltyard.agents._naming import name_agents
from tiltyard.core import _yaml as yaml
from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._options import Switch, seconds, whole
from tiltyard.core._redaction import is_command
from tiltyard.core._registry import STRUCTURED_SUFFIXES, load_world, world_names
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.evaluation._runs.request import RunRequest
from tiltyard.evaluation._runs.study import Entrant, Env, Study, Suite, collecting
from tiltyard.evaluation._runs.study_values import Fields, number, relative_to, text
from tiltyard.runtime._executor import Workers, choose_workers
from tiltyard.tasks._files import safe_name, short_names
from tiltyard.tasks._split import check_split
from tiltyard.tasks._studies import is_study

FORMAT = 1
MAX_VALUES = 20_000
MAX_NAME_LENGTH = 60

_SHARED_KEYS = ("world", "sample", "split", "episodes", "env", "labels")
_STUDY_KEYS = (
    *("suites", "agents", "seed", "seeds", *_SHARED_KEYS, "budget", "timeout", "prove"),
    *("skip_bad", "output", "workers", "name", "description", "format", "version"),
)
_SUITE_KEYS = ("path", "name", "agents", *_SHARED_KEYS)
_AGENT_KEYS = ("agent", "name", "worlds", "world", "env")

_T = TypeVar("_T")


def find_study(sources: Sequence[Path | Task]) -> Source | None:
    """Return the study, if the source is one."""
    path = sources[0]
    if len(sources) > 1 or isinstance(path, Task):
        return None  # a study among them is refused when it is read as a task
    if path.suffix.lower() not in STRUCTURED_SUFFIXES or os.path.isdir(path):  # noqa: PTH112
        return None
    source = Source.read(path)
    return source if is_study(source) else None


def plan(request: RunRequest) -> Study:
    """Return the run that is asked for. A study's problems are left in it, for `open_run`."""
    source = find_study(request.sources)
    top = _top_fields(source) if source else Fields(Path(), 0, [])
    output = top.one("output", relative_to(top))
    if source:
        suites, casts = _suites(top, request)
        agents = _agents(top, request, casts)
        output = output or source.path.with_name(f"{source.path.stem}-run")
    else:
        suites = [_suite("", request.sources, top, top, request)]
        given = name_agents([] if request.agents is None else request.agents)
        agents = [Entrant(name=name, agent=agent) for name, agent in given.items()]
    folder = request.folder or output
    if folder is None:
        raise InputError("no output was given. Name a folder for the run.")
    seeds = _seeds(top)
    return Study(
        path=source.path if source else None,
        suites=suites,
        agents=agents,
        seeds=seeds if request.seed is None else [request.seed],
        labels=request.labels or _labels(top)[0],
        prove=_first(request.prove, top.one("prove", _switch), default=True),
        budget=_first(request.budget, top.one("budget", _count), default=None),
        timeout_s=_first(request.timeout_s, top.one("timeout", _time), default=DEFAULT_TIMEOUT_S),
        workers=_first(request.workers, top.one("workers", _workers), default=1),
        retry_errors=request.retry_errors,
        skip_bad=request.skip_bad or bool(top.one("skip_bad", _switch)),
        folder=folder,
        command=request.command,
        problems=top.problems,
    )


def _top_fields(source: Source) -> Fields:
    if _size(source.yaml) > MAX_VALUES:
        cause = f"the study is over the limit of {MAX_VALUES:,} values."
        raise InputError(Problem(f"{cause} Name folders in place of files.", source.path, 1))
    top = Fields(source.path, 1, []).below(source.yaml, "a study", _STUDY_KEYS, "suites")
    node = top.node(top.either("format", "version"))
    if node and not (isinstance(node, yaml.Scalar) and number(node) == FORMAT):
        cause = f"this Tiltyard reads studies of format {FORMAT} only."
        fix = f"Write `format: {FORMAT}`, or install a newer Tiltyard."
        raise InputError(Problem(f"{cause} {fix}", *top.at(node)))
    return top


def _size(node: yaml.Node) -> int:
    if isinstance(node, yaml.Scalar):
        return 1
    children = node.items if isinstance(node, yaml.Sequence) else (v for _, v in node.pairs)
    return 1 + sum(map(_size, children))


def _seeds(top: Fields) -> list[int]:
    key = top.either("seed", "seeds")
    seeds = top.several(key, lambda key, node: whole("a seed", number(node), 0))
    if seeds and key == "seeds" and isinstance(top.node(key), yaml.Scalar):
        cause = f"`seeds: {seeds[0]}` could be one seed, or a number of them."
        top.fail(top.node(key), f"{cause} Write `seed: {seeds[0]}`, or a list such as [0, 1, 2].")
    if seeds and len(set(seeds)) < len(seeds):
        top.fail(
            top.node(key), "a seed is listed twice, which would repeat its episodes. Keep one."
        )
    return seeds or [0]


def _suites(top: Fields, request: RunRequest) -> tuple[list[Suite], dict[str, Fields]]:
    """Return the suites, and by name what was written about each."""
    suites: dict[str, Suite] = {}
    written = {}
    if not top.members("suites"):
        top.fail(top.node("suites"), "the study has no suites. List some, as in `suites: [tasks]`.")
    members = _members(top, "suites", "a suite", _SUITE_KEYS)
    located = [(key, own, paths) for key, own in members if (paths := _sources(key, own))]
    stems = short_names([_as_file(paths[0]) for _, _, paths in located])
    for (key, fields, paths), stem in zip(located, stems, strict=True):
        name = safe_name((fields.one("name", text) or key or stem)[-MAX_NAME_LENGTH:])
        if other := suites.get(name.casefold()):
            cause = f"the suite on line {other.place.line} is named {other.name!r} too."
            fields.fail(None, f"{cause} Give one of them another `name`.")
            continue
        suite = _suite(name, paths, fields, top, request)
        table, labels = _labels(fields)
        labels = _labels(top)[1] | labels
        suites[name.casefold()] = replace(
            suite, label_table=table, labels=labels, place=fields.place
        )
        written[name] = fields
    return list(suites.values()), written


def _sources(name: str | None, fields: Fields) -> list[Path]:
    paths = fields.several("path", relative_to(fields))
    if paths is None and name:
        return [fields.path.parent / name]
    if paths is None:
        fields.fail(None, "this suite has no `path`. Name a template, task file or folder.")
    return paths or []


def _suite(
    name: str, paths: Sequence[Path | Task], own: Fields, top: Fields, flags: RunRequest
) -> Suite:
    """A flag wins over the suite's own setting, and that over the study's."""
    worlds = (fields.one("world", _world) for fields in (own, top))
    samples = (fields.one("sample", _count) for fields in (own, top))
    splits = (fields.one("split", _split) for fields in (own, top))
    episodes = (fields.one("episodes", _count) for fields in (own, top))
    return Suite(
        name=name,
        sources=paths,
        world=_first(flags.world, *worlds, default=None),
        sample=_first(flags.sample, *samples, default=None),
        split=_first(flags.split, *splits, default=None),
        episodes=_first(flags.episodes, *episodes, default=1),
        env=[_env(top), _env(own), Env(flags.env)],
    )


def _agents(top: Fields, request: RunRequest, suites: dict[str, Fields]) -> list[Entrant]:
    agents: dict[str, Entrant] = {}
    for key, fields in _members(top, "agents", "an agent", _AGENT_KEYS):
        if (agent := _agent(key, fields)) and agent.name in agents:
            fields.fail(None, f"two agents are named {agent.name!r}. Give one another `name`.")
        elif agent:
            agents[agent.name] = agent
    general, listed = list(agents), {}
    for suite, fields in suites.items():
        if isinstance(described := fields.node("agents"), yaml.Mapping):
            fix = "Describe them under the study's own `agents`, and write `agents: [NAME]` here."
            fields.fail(described, f"a suite only names its agents. {fix}")
            del fields.nodes["agents"]
        own = fields.several("agents", lambda key, node: _listed(node, general, agents, top))
        listed[suite] = general if own is None else own
    for name, agent in agents.items():
        agents[name] = replace(agent, suites=[suite for suite in suites if name in listed[suite]])
    for name, given in ({} if request.agents is None else name_agents(request.agents)).items():
        agents[name] = replace(
            agents.get(name, Entrant(name=name, agent=given)), agent=given, base=None
        )
    if not agents and not top.members("agents"):
        top.fail(None, "the study has no agents. List some, as in `agents: [random]`.")
    return list(agents.values())


def _agent(key: str | None, fields: Fields) -> Entrant | None:
    name = fields.one("name", text) or key
    given = fields.one("agent", text) if fields.node("agent") else name
    worlds = fields.several(fields.either("worlds", "world"), _world)
    env = _env(fields)
    if given is None and not fields.node("agent"):
        fields.fail(None, "this does not say who plays. Add `agent: file.py:attribute` or a name.")
    if given is not None and (key or "").lower() == "cmd" and not is_command(given):
        fields.fail(None, f'a space after `cmd:` makes it a name. Write "cmd:{given}".')
    elif given is not None:
        base, place = fields.path.parent, fields.place
        with collecting(fields.problems, fields.place):
            [(name, given)] = name_agents({name: given} if name else given, base).items()
            return Entrant(name=name, agent=given, base=base, worlds=worlds, env=env, place=place)
    return None


def _listed(node: yaml.Scalar, general: list[str], agents: dict[str, Entrant], top: Fields) -> str:
    """Return the name of an agent that a suite lists, adding it if only suites name it."""
    written = text("an agent", node)
    if written in agents:
        return written
    if not {":", "="} & set(written) and difflib.get_close_matches(written, general, cutoff=0.75):
        raise InputError(f"the study has no agent named {written!r}. {suggest(written, general)}")
    [(name, given)] = name_agents(written, top.path.parent).items()
    new = Entrant(name=name, agent=given, base=top.path.parent, place=top.at(node))
    if agents.setdefault(name, new).agent != given:
        raise InputError(f"two agents are named {name!r}. Tell them apart with NAME=AGENT.")
    return name


def _members(
    top: Fields, key: str, what: str, keys: Sequence[str]
) -> list[tuple[str | None, Fields]]:
    """Read a list, a mapping from names, or a list of `name: value`, as each name and fields."""
    found = []
    for name, node in top.members(key):
        if name is None and isinstance(node, yaml.Mapping) and len(node.pairs) == 1:
            word = node.pairs[0][0].text.strip().lower()
            if not difflib.get_close_matches(word[:60], keys, cutoff=0.75):
                name, node = node.pairs[0]
        fields = top.below(node, what, keys, short=keys[0])
        fields.place = top.at(name or node)
        found.append((name.text.strip() if name else None, fields))
    return found


def _env(fields: Fields) -> Env:
    """Read `KEY: VALUE`, `WORLD.KEY: VALUE`, `WORLD: {KEY: VALUE}`, or a list of `KEY=VALUE`."""
    pairs: list[tuple[str, yaml.Node]] = []
    for key, node in fields.members("env"):
        if key and key.text.strip().lower() in world_names() and isinstance(node, yaml.Mapping):
            pairs += [(f"{key.text.strip()}.{name.text.strip()}", v) for name, v in node.pairs]
        elif key:
            pairs.append((key.text, node))
        elif isinstance(node, yaml.Mapping):
            pairs += [(name.text, value) for name, value in node.pairs]
        elif isinstance(node, yaml.Scalar) and "=" in node.text:
            name, _, value = node.text.partition("=")
            pairs.append((name, yaml.Scalar(value.strip(), line=node.line)))
        else:
            fields.fail(node, "env holds options with values. Write each as `KEY: VALUE`.")
    values = {name.strip(): yaml.PlainData(node).value for name, node in pairs}
    return Env(values, {name.strip(): fields.at(node) for name, node in pairs})


def _labels(fields: Fields) -> tuple[Path | None, dict[str, str]]:
    """Return the table that `labels` names, or else the labels that it gives to every task."""
    node = fields.node("labels")
    if not isinstance(node, yaml.Mapping):
        return fields.one("labels", relative_to(fields)), {}
    given = Fields(fields.path, node.line, fields.problems)
    given.nodes = {key.text.strip(): value for key, value in node.pairs}
    return None, {name: value for name in given.nodes if (value := given.one(name, text))}


def _as_file(path: Path) -> Path:
    """Give a folder a suffix, so that its whole name counts as its stem."""
    return Path(f"{os.path.abspath(path)}.d") if os.path.isdir(path) else path  # noqa: PTH100, PTH112


def _first(*values: _T | None, default: _T) -> _T:
    return next((value for value in values if value is not None), default)


def _count(key: str, node: yaml.Scalar) -> int:
    return whole(key, number(node), 1)


def _split(key: str, node: yaml.Scalar) -> str:
    split = node.text.strip().lower()
    check_split(split)
    return split


def _time(key: str, node: yaml.Scalar) -> float:
    return seconds(key, number(node))


def _switch(key: str, node: yaml.Scalar) -> bool:
    return Switch(True).read(key, node.text)


def _workers(key: str, node: yaml.Scalar) -> Workers:
    return choose_workers(number(node))


def _world(key: str, node: yaml.Scalar) -> str:
    return load_world(node.text).name
