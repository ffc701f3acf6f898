"""A run with every setting settled, from a request and perhaps a study file.

A plain run is a study of one suite, which has no name.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tiltyard.agents._naming import name_agents
from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._family import Family
from tiltyard.core._fields import NOWHERE, FieldReader, Fields, Place, Unknown, read_value
from tiltyard.core._options import Option, String
from tiltyard.core._redaction import is_command
from tiltyard.core._registry import STRUCTURED_SUFFIXES, world_names
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.request import Request
from tiltyard.tasks._families import is_family, refuse_idle_difficulty
from tiltyard.tasks._files import is_study, safe_name, short_names

FORMAT = 1
SUITE_LABEL = "suite"
MAX_VALUES = 20_000
MAX_NAME_LENGTH = 60

_SHARED_KEYS = ("world", "sample", "split", "difficulty", "episodes", "env", "labels")
_STUDY_KEYS = (
    *("suites", "agents", "seed", "seeds", *_SHARED_KEYS, "budget", "timeout", "prove"),
    *("skip_bad", "output", "workers", "concurrency", "max_tokens_total"),
    *("name", "description", "format", "version"),
)
_SUITE_KEYS = ("path", "name", "agents", *_SHARED_KEYS)
_AGENT_KEYS = ("agent", "name", "worlds", "world", "env")
_KINDS, _TEXT = Request.kinds(), String()


@dataclass(frozen=True, slots=True)
class Env:
    """Options as they were written in one place. They win over those of earlier places."""

    values: Options = field(default_factory=dict)
    places: Mapping[str, Place] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    name: str
    sources: Sequence[Path | Task | Family]
    world: str | None
    sample: int | None
    split: str | None
    difficulty: Sequence[int] | None
    episodes: int  # for each of the study's seeds
    env: Sequence[Env]
    label_table: Path | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    place: Place = NOWHERE


@dataclass(frozen=True, slots=True, kw_only=True)
class Entrant:
    """An agent, and where it plays. None means everywhere."""

    name: str
    agent: Any  # as `--agent` takes it, or an object
    base: Path | None = None  # the folder in which its file is looked for
    worlds: Sequence[str] | None = None
    suites: Sequence[str] | None = None
    env: Env = field(default_factory=Env)
    place: Place = NOWHERE

    def plays(self, suite: str, world: str) -> bool:
        in_suite = self.suites is None or suite in self.suites
        return in_suite and (self.worlds is None or world in self.worlds)


@dataclass(frozen=True, slots=True, kw_only=True)
class Study:
    path: Path | None  # None for a plain run
    suites: Sequence[Suite]
    agents: Sequence[Entrant]
    seeds: Sequence[int]  # the first also draws the samples
    request: Request  # with what the study sets, where no flag does
    folder: Path
    problems: Sequence[Problem] = ()  # found so far, and kept to be told with the rest

    def in_order(self, problems: Iterable[Problem]) -> list[Problem]:
        """Return each problem once: the study's own by line, then those of other files."""

        def rank(problem: Problem) -> tuple[bool, int]:
            is_own = self.path is not None and problem.path == self.path
            return not is_own, (problem.line or 0) if is_own else 0

        return sorted(dict.fromkeys(problems), key=rank)


def find_study(sources: Sequence[Path | Task | Family]) -> Source | None:
    """Return the study, if the source is one."""
    path = sources[0]
    if len(sources) > 1 or not isinstance(path, Path):
        return None  # a study among them is refused when it is read as a task
    if path.suffix.lower() not in STRUCTURED_SUFFIXES or os.path.isdir(path):  # noqa: PTH112
        return None
    source = Source.read(path)
    return source if is_study(source) else None


def plan(request: Request) -> Study:
    """Return the run that is asked for. A study's problems are left in it, for `open_run`."""
    source = find_study(request.sources)
    if source:
        reader = _StudyReader(source, request)
        top, (suites, written) = reader.top, reader.suites()
        agents = reader.agents(written)
        output = top.read("output", reader.path_kind)
        output = output or source.path.with_name(f"{source.path.stem}-run")
        seeds, labels = reader.seeds(), reader.labels(top)[0]
    else:
        top, output, seeds, labels = Fields(FieldReader()), None, [], None
        refuse_idle_difficulty(request.difficulty, request.sources)
        suites = [_suite("", request.sources, request)]
        given = name_agents([] if request.agents is None else request.agents)
        agents = [Entrant(name=name, agent=agent) for name, agent in given.items()]
    folder = request.output or output
    if folder is None:
        raise InputError("no output was given. Name a folder for the run.")
    keys = ("prove", "budget", "timeout", "workers", "concurrency", "max_tokens_total")
    settings = {key: _setting(key, request, top) for key in keys}
    settings["skip_bad"] = top.read("skip_bad", _KINDS["skip_bad"]) or request.skip_bad
    return Study(
        path=source.path if source else None,
        suites=suites,
        agents=agents,
        seeds=seeds if seeds and "seed" not in request.given else [request.seed],
        request=replace(request, labels=request.labels or labels, output=folder, **settings),
        folder=folder,
        problems=top.reader.errors,
    )


def _setting(name: str, request: Request, *sections: Fields) -> Any:
    """A flag wins over the sections, and each of those over the ones before it."""
    written = [section.read(name, _KINDS[name]) for section in sections if name in section]
    return written[-1] if written and name not in request.given else getattr(request, name)


def _suite(
    name: str, sources: Sequence[Path | Task | Family], request: Request, *sections: Fields
) -> Suite:
    keys = ("world", "sample", "split", "difficulty", "episodes")
    settings = {key: _setting(key, request, *sections) for key in keys}
    env = [*map(_env, sections), Env(request.env)]
    return Suite(name=name, sources=sources, env=env, **settings)


class _StudyReader(FieldReader):
    def __init__(self, source: Source, request: Request) -> None:
        super().__init__(source.path)
        if _size(source.yaml) > MAX_VALUES:
            cause = f"the study is over the limit of {MAX_VALUES:,} values."
            raise InputError(Problem(f"{cause} Name folders in place of files.", source.path, 1))
        self._request, self._folder = request, source.path.parent
        # A path may be typed as on Windows. Unlike pathlib's, this expanduser never raises.
        self.path_kind = String(
            None,
            lambda text: self._folder / os.path.expanduser(text.replace("\\", "/")),  # noqa: PTH111
        )
        self.top = self.fields(source.yaml, _STUDY_KEYS, "a study")
        node = self.top.get(_either(self.top, "format", "version"))
        if node and not (isinstance(node, yaml.Scalar) and node.value in (FORMAT, str(FORMAT))):
            cause = f"this Tiltyard reads studies of format {FORMAT} only."
            fix = f"Write `format: {FORMAT}`, or install a newer Tiltyard."
            raise InputError(Problem(f"{cause} {fix}", *self.place(node)))

    def match_key(self, key: Any, keys: Collection[str], what: str, unknown: Unknown) -> str | None:
        """Read a misspelt key as what was meant, so that one slip is not reported as several."""
        return super().match_key(key, keys, what, unknown) or _closest(key.text, keys, 0.6)

    def seeds(self) -> list[int]:
        key = _either(self.top, "seed", "seeds")
        seeds = self._list(self.top, key, _KINDS["seed"]) or []
        if seeds and key == "seeds" and isinstance(self.top[key], yaml.Scalar):
            cause = f"`seeds: {seeds[0]}` could be one seed, or a number of them."
            self.top.fail(key, f"{cause} Write `seed: {seeds[0]}`, or a list such as [0, 1, 2].")
        if len(set(seeds)) < len(seeds):
            self.top.fail(key, "a seed is listed twice, which would repeat its episodes. Keep one.")
        return seeds

    def labels(self, fields: Fields) -> tuple[Path | None, dict[str, str]]:
        """Return the table that `labels` names, or else the labels that it gives to every task."""
        node = fields.get("labels")
        if not isinstance(node, yaml.Mapping):
            return fields.read("labels", self.path_kind), {}
        given = self.fields(node, [key.text.strip() for key, _ in node.pairs])
        return None, {name: value for name in given if (value := given.read(name, _TEXT))}

    def suites(self) -> tuple[list[Suite], dict[str, Fields]]:
        """Return the suites, and by name what was written about each."""
        suites: dict[str, Suite] = {}
        written = {}
        members = self._sections("suites", "a suite", _SUITE_KEYS)
        if not members:
            self.top.fail("suites", "the study has no suites. List some, as in `suites: [tasks]`.")
        located = [(key, own, paths) for key, own in members if (paths := self._sources(key, own))]
        stems = short_names([_as_file(paths[0]) for _, _, paths in located])
        for (key, fields, paths), stem in zip(located, stems, strict=True):
            name = safe_name((fields.read("name", _TEXT) or key or stem)[-MAX_NAME_LENGTH:])
            if other := suites.get(name.casefold()):
                cause = f"the suite on line {other.place.line} is named {other.name!r} too."
                fields.fail(None, f"{cause} Give one of them another `name`.")
                continue
            if "difficulty" in fields:
                with self.at(fields["difficulty"]):
                    refuse_idle_difficulty(fields["difficulty"], paths)
            suite = _suite(name, paths, self._request, self.top, fields)
            table, labels = self.labels(fields)
            labels = self.labels(self.top)[1] | labels
            suites[name.casefold()] = replace(
                suite, label_table=table, labels=labels, place=fields.place()
            )
            written[name] = fields
        return list(suites.values()), written

    def agents(self, suites: dict[str, Fields]) -> list[Entrant]:
        agents: dict[str, Entrant] = {}
        members = self._sections("agents", "an agent", _AGENT_KEYS)
        for key, fields in members:
            if (agent := self._agent(key, fields)) and agent.name in agents:
                fields.fail(None, f"two agents are named {agent.name!r}. Give one another `name`.")
            elif agent:
                agents[agent.name] = agent
        general = list(agents)
        listed = {suite: self._listed(fields, general, agents) for suite, fields in suites.items()}
        for name, agent in agents.items():
            own = [suite for suite in suites if name in listed[suite]]
            agents[name] = replace(agent, suites=own)
        flags = self._request.agents
        for name, given in ({} if flags is None else name_agents(flags)).items():
            agent = agents.get(name, Entrant(name=name, agent=given))
            agents[name] = replace(agent, agent=given, base=None)
        if not agents and not members:
            self.top.fail(None, "the study has no agents. List some, as in `agents: [random]`.")
        return list(agents.values())

    def _sources(self, name: str | None, fields: Fields) -> list[Path]:
        paths = self._list(fields, "path", String(None, self._source))
        if paths is None and name:
            return [self._source(name)]
        if paths is None:
            fields.fail(None, "this suite has no `path`. Name a template, task file or folder.")
        return paths or []

    def _source(self, text: str) -> Path:
        path: Path = self.path_kind.convert(text)
        return Path(text) if is_family(text) and not path.exists() else path

    def _agent(self, key: str | None, fields: Fields) -> Entrant | None:
        name = fields.read("name", _TEXT) or key
        given = fields.read("agent", _TEXT) if "agent" in fields else name
        worlds = self._list(fields, _either(fields, "worlds", "world"), _KINDS["world"])
        env, base, place = _env(fields), self._folder, fields.place()
        if given is None and "agent" not in fields:
            fix = "Add `agent: file.py:attribute` or a name."
            fields.fail(None, f"this does not say who plays. {fix}")
        if given is not None and (key or "").lower() == "cmd" and not is_command(given):
            fields.fail(None, f'a space after `cmd:` makes it a name. Write "cmd:{given}".')
        elif given is not None:
            with self.at(place):
                [(name, given)] = name_agents({name: given} if name else given, base).items()
                return Entrant(
                    name=name, agent=given, base=base, worlds=worlds, env=env, place=place
                )
        return None

    def _listed(self, suite: Fields, general: list[str], agents: dict[str, Entrant]) -> list[str]:
        """Return the names of a suite's agents, and add to `agents` those that only it names."""
        if isinstance(suite.get("agents"), yaml.Mapping):
            fix = "Describe them under the study's own `agents`, and write `agents: [NAME]` here."
            self.fail(suite.pop("agents"), f"a suite only names its agents. {fix}")
        names = []
        for node in self._items(suite, "agents"):
            with self.at(node):
                name = text = read_value("an agent", _TEXT, node)
                if text not in agents:
                    if not {":", "="} & set(text) and get_close_matches(text, general, cutoff=0.75):
                        cause = f"the study has no agent named {text!r}."
                        raise InputError(f"{cause} {suggest(text, general)}")
                    [(name, given)] = name_agents(text, self._folder).items()
                    new = Entrant(name=name, agent=given, base=self._folder, place=self.place(node))
                    if agents.setdefault(name, new).agent != given:
                        fix = "Tell them apart with NAME=AGENT."
                        raise InputError(f"two agents are named {name!r}. {fix}")
                names.append(name)
        return names if "agents" in suite else general

    def _sections(
        self, key: str, what: str, keys: Sequence[str]
    ) -> list[tuple[str | None, Fields]]:
        """Read a list, a mapping from names, or a list of `name: value`, as names and fields."""
        found = []
        for name, node in _members(self.top.get(key)):
            is_pair = name is None and isinstance(node, yaml.Mapping) and len(node.pairs) == 1
            if is_pair and not _closest(node.pairs[0][0].text, keys, 0.75):
                name, node = node.pairs[0]
            if not isinstance(node, yaml.Mapping):  # a bare value stands for the first key
                node = yaml.Mapping([(yaml.Scalar(keys[0], line=node.line), node)], line=node.line)
            fields = self.fields(node, keys, what)
            fields.data = name or node
            found.append((name.text.strip() if name else None, fields))
        return found

    def _items(self, fields: Fields, key: str) -> list[yaml.Node]:
        """Return a list's items. One value stands for a list."""
        if not isinstance(node := fields.get(key), yaml.Sequence):
            return [node] if node else []
        if not node.items:
            self.fail(node, f"{key} is an empty list. Fill it, or leave it out.")
        return node.items

    def _list(self, fields: Fields, key: str, kind: Option) -> list[Any] | None:
        values = []
        for item in self._items(fields, key):
            with self.at(item):
                values.append(read_value(key, kind, item))
        return values if key in fields else None


def _closest(word: str, keys: Collection[str], cutoff: float) -> str | None:
    return next(iter(get_close_matches(word.strip().lower()[:60], keys, 1, cutoff)), None)


def _either(fields: Fields, first: str, second: str) -> str:
    """Return the one that is given of two keys that mean the same."""
    if first in fields and second in fields:
        fields.fail(second, f"both {first} and {second} are given. Keep one of them.")
    return second if second in fields else first


def _members(node: yaml.Node | None) -> list[tuple[yaml.Scalar | None, Any]]:
    """Return the items of a list, or the values of a mapping after their names."""
    if isinstance(node, yaml.Mapping):
        return list(node.pairs)
    items = node.items if isinstance(node, yaml.Sequence) else [node] if node else []
    return [(None, item) for item in items]


def _env(fields: Fields) -> Env:
    """Read `KEY: VALUE`, `WORLD.KEY: VALUE`, `WORLD: {KEY: VALUE}`, or a list of `KEY=VALUE`."""
    pairs: list[tuple[str, yaml.Node]] = []
    for key, node in _members(fields.get("env")):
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
            fields.reader.fail(node, "env holds options with values. Write each as `KEY: VALUE`.")
    values = {name.strip(): yaml.PlainData(node).value for name, node in pairs}
    return Env(values, {name.strip(): fields.reader.place(node) for name, node in pairs})


def _size(node: yaml.Node) -> int:
    if isinstance(node, yaml.Scalar):
        return 1
    children = node.items if isinstance(node, yaml.Sequence) else (v for _, v in node.pairs)
    return 1 + sum(map(_size, children))


def _as_file(path: Path) -> Path:
    """Give a folder a suffix, so that its whole name counts as its stem."""
    if is_family(path):
        return Path(str(path).replace(":", "-"))  # as its tasks' names begin
    return Path(f"{os.path.abspath(path)}.d") if os.path.isdir(path) else path  # noqa: PTH100, PTH112
