"""How users name agents, and how the code behind a name is found."""

import importlib
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from importlib.metadata import EntryPoint, entry_points
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import cloudpickle

from tiltyard.agents._command import Command, read_command
from tiltyard.agents._faults import AgentError, describe
from tiltyard.agents._fingerprint import hash_command, hash_sources
from tiltyard.agents._model_settings import ModelSettings, default_name, is_model
from tiltyard.agents._watch import DataWatch
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._redaction import is_command, redact_agent
from tiltyard.core._registry import load_world
from tiltyard.runtime import _user_files as user_files
from tiltyard.runtime._user_files import Bundle

if TYPE_CHECKING:
    from tiltyard.agents._trained import TrainedNetwork

EXPERT = "expert"  # of any world's text view
LEARNED = "learned"  # the trained agent that a world ships

_FORMS = (
    "Other agents are a folder that `tiltyard train` wrote, file.py:attribute, module:attribute, "
    "cmd:PROGRAM or llm:MODEL."
)
_WITH_LANGUAGE = re.compile(r"([\w.]+)\s+(?:--)?language[\s=]+(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentCode:
    """Where an agent comes from, in a form that can be sent to another machine."""

    file: Path | None = None
    module: str | None = None
    folder: Path | None = None  # that holds the module, unless it is installed
    attribute: str = ""
    registered_name: str | None = None  # without its world
    pickled: bytes | None = None  # an object that was handed to `tiltyard.run`
    command: Command | None = None
    model: ModelSettings | None = None
    language: ModelSettings | None = None  # a model that a built-in agent consults
    network: "TrainedNetwork | None" = None  # that `tiltyard train` wrote
    bundle: Bundle = field(default_factory=Bundle)  # its Python sources, unless it is installed
    hashes: dict[str, str] = field(default_factory=dict)  # of the code found without running it

    @property
    def is_built_in(self) -> bool:
        return self.module is not None and self.module.startswith("tiltyard.")

    @property
    def target(self) -> str:
        """What is played, spelt alike from whichever folder the command is given."""
        if self.model:
            return self.model.target
        if self.language:
            return f"{self.registered_name} --language {self.language.target}"
        if self.registered_name and (self.is_built_in or not self.module):
            return self.registered_name
        if self.network:
            return "a trained agent"
        if self.pickled is not None:
            return "an object"
        if self.command is not None:
            return str(self.command)
        return f"{self.file.name if self.file else self.module}:{self.attribute}"

    def watch(self) -> DataWatch:
        code = [path for path, _ in self.bundle.files]
        if command := self.command:
            code = [*command.files.values(), *(path for path, _ in command.bundle.files)]
            words, folder = command.words, command.folder
            modules = [word for flag, word in pairwise(words) if flag == "-m"]
            return DataWatch(home=folder, folder=folder, code=code, words=words, modules=modules)
        home = self.file.parent if self.file else self.folder or Path.cwd()
        modules = [self.module] if self.module else []
        return DataWatch(home=home, folder=Path.cwd(), code=code, modules=modules)


def migrate_target(target: str) -> str:
    """Return the registered name of a built-in agent that release 0.1.0 stored by module path."""
    found = re.fullmatch(r"tiltyard\.[\w.]+:(Random|Heuristic|Scripted|Appo|Builder)Agent", target)
    return found[1].lower() if found else target


def name_agents(agents: Any, base: Path | None = None) -> dict[str, Any]:
    """Return agents by name, given one, a list, or a mapping from names."""
    if isinstance(agents, Mapping):
        pairs = [(redact_agent(str(name)), agent) for name, agent in agents.items()]
    else:
        seen: Counter[str] = Counter()
        listed = agents if isinstance(agents, list | tuple) else [agents]
        pairs = [_name(agent, seen, base or Path()) for agent in listed]
    if not pairs:
        raise InputError("no agent was given. Name one, such as 'random'.")
    for name, count in Counter(name for name, _ in pairs).items():
        if not name.strip() or not name.isprintable():
            raise InputError(f"{name!r} cannot be an agent's name. Use one line of text.")
        if count > 1:
            raise InputError(f"two agents are named {name!r}. Tell them apart with NAME=AGENT.")
    return dict(pairs)


def _name(agent: Any, seen: Counter[str], base: Path) -> tuple[str, Any]:
    if isinstance(agent, str | Path):
        text = str(agent).strip()
        if is_command(text):
            return redact_agent(text), text
        if is_model(text):
            return default_name(text), text
        if (found := _WITH_LANGUAGE.fullmatch(text)) and is_model(found[2]):
            return f"{found[1]} --language {default_name(found[2])}", text
        name, _, rest = text.partition("=")
        # A name may be a model's, such as org/model:8b, and a path may be runs/lr=0.1/agent.py.
        is_path = os.path.isfile(base / os.path.expanduser(text.rpartition(":")[0]))  # noqa: PTH111, PTH113
        is_path = is_path or os.path.exists(base / os.path.expanduser(text))  # noqa: PTH110, PTH111
        return (name.strip(), rest) if name and rest and not is_path else (text, text)
    name = getattr(agent, "__name__", type(agent).__name__).strip("<>")
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}-{seen[name]}", agent


def locate(agent: Any, world: str, base: Path | None = None) -> AgentCode:
    """Settle what an agent's name means in a world, without running any of its code.

    Files, local modules and programs are looked for in `base`, or else the current folder.
    """
    if not isinstance(agent, str | Path):
        return AgentCode(pickled=_pickle(agent))
    text, folder = str(agent).strip(), Path(base or "").resolve()
    if is_command(text):
        command = read_command(text, folder)
        return AgentCode(command=command, hashes=hash_command(command))
    if is_model(text):
        return AgentCode(model=ModelSettings.read(text, folder))
    if found := _WITH_LANGUAGE.fullmatch(text):
        code = locate(found[1], world, base)
        if not (code.is_built_in and is_model(found[2])):
            raise InputError("--language takes llm:MODEL, and follows a built-in agent's name.")
        return replace(code, language=ModelSettings.read(found[2], folder))
    if text.lower().endswith(".py"):
        raise InputError(Problem(f"say which class or function plays, as in {text}:MyAgent.", text))
    if trained := _trained(text, world, folder):
        return trained
    place, colon, attribute = (part.strip() for part in text.rpartition(":"))
    if not colon:
        if (point := _registered(text, world)) is None:
            return AgentCode(registered_name=EXPERT)
        name = point.name.rpartition(".")[2]
        return AgentCode(module=point.module, attribute=point.attr, registered_name=name)
    if not place or not attribute:
        raise InputError(f"{text!r} is not an agent. {_FORMS}")
    if not place.lower().endswith(".py") and not re.search(r"[/\\]", place):
        code = AgentCode(module=place, attribute=attribute)
        if bundle := user_files.bundle_module(place, folder):
            return replace(code, folder=folder, bundle=bundle, hashes=hash_sources(bundle))
        return code
    file = folder / Path(place).expanduser()
    if not file.is_file() or file.suffix != ".py":
        raise InputError(Problem("there is no such Python file. Check the agent's path.", place))
    file = file.resolve()
    bundle = user_files.bundle_script(file)
    return AgentCode(file=file, attribute=attribute, bundle=bundle, hashes=hash_sources(bundle))


def load(code: AgentCode) -> tuple[Any, ModuleType | None]:
    """Run the agent's module, and return the class, function or object with that module."""
    bundle = code.bundle
    sys.path += [str(bundle.place(folder)) for folder in bundle.folders]
    if code.network:
        return code.network.factory(), None
    if code.pickled is not None:
        return cloudpickle.loads(code.pickled), None
    if code.file is not None:
        module = user_files.import_file(bundle.place(code.file))
    else:
        if not code.is_built_in:
            sys.path.insert(0, str(bundle.place(code.folder) if code.folder else Path.cwd()))
        module = importlib.import_module(str(code.module))
    try:
        return reduce(getattr, code.attribute.split("."), module), module
    except AttributeError:
        public = [
            name
            for name, value in vars(module).items()
            if not name.startswith("_") and not isinstance(value, ModuleType)
        ]
        place = code.file.name if code.file else code.module
        fix = suggest(code.attribute, public)
        raise AgentError(f"was not found: {place} has no {code.attribute!r}. {fix}") from None


def _trained(text: str, world: str, folder: Path) -> AgentCode | None:
    """Return the agent that a training's folder or file holds, or the world's `learned`."""
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    key = text.casefold().removeprefix(f"{world}.")
    is_built_in = key in _built_in(world)
    is_path = os.path.isdir(path) or text.lower().endswith(".npz")  # noqa: PTH112
    if is_built_in and os.path.isfile(path / "agent.npz"):  # noqa: PTH113
        fix = f"Write ./{text} for the one, or {world}.{text} for the other."
        raise InputError(f"{text} is both a trained agent's folder and a built-in agent. {fix}")
    shipped = _shipped(world) if key == LEARNED else None
    if not (shipped or (text and is_path and not is_built_in)):
        return None
    from tiltyard.agents._trained import TrainedNetwork

    network = TrainedNetwork.read(shipped or path, world)
    return AgentCode(
        module=TrainedNetwork.__module__,
        registered_name=LEARNED if shipped else None,
        network=network,
        hashes={"its weights": network.digest()},
    )


def _shipped(world: str) -> Path | None:
    return getattr(load_world(world), "learned_agent", None)


@cache
def _agent_entry_points() -> dict[str, EntryPoint]:
    return {point.name.casefold(): point for point in entry_points(group="tiltyard.agents")}


def _built_in(world: str) -> dict[str, EntryPoint | None]:
    """The expert, unless a package has that name, and `learned` have no entry point."""
    points, prefix = _agent_entry_points(), f"{world}."
    general = {key: point for key, point in points.items() if "." not in key}
    own = {key.removeprefix(prefix): p for key, p in points.items() if key.startswith(prefix)}
    return dict.fromkeys([EXPERT, *[LEARNED] * bool(_shipped(world))]) | general | own


def _registered(name: str, world: str) -> EntryPoint | None:
    usable = _built_in(world)
    if (key := name.casefold().removeprefix(f"{world}.")) in usable:
        return usable[key]
    fix = suggest(name, sorted(usable))
    raise InputError(f"the {world} world has no agent named {name!r}. {fix} {_FORMS}")


def _pickle(agent: Any) -> bytes:
    try:
        return user_files.pickle_with_code(agent)
    except Exception as error:
        raise InputError(
            f"the agent {agent!r:.80} cannot be sent to its process: {describe(error)}. "
            "Pass a class that opens such things in __init__, or name it as file.py:attribute."
        ) from None
