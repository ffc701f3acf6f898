"""Individuals and their controllers: frozen records that carry all their data."""

import base64
import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tiltyard.contest._controllers.tree import TreeNode
from tiltyard.core._errors import InputError, Problem
from tiltyard.runtime._user_files import Bundle

FORMAT_VERSION = 1  # of `Individual.to_data`


@dataclass(frozen=True, slots=True)
class BehaviourTree:
    """A behaviour tree. `root` is ticked once at each decision, until it succeeds or fails."""

    root: TreeNode


@dataclass(frozen=True, slots=True)
class Transition:
    """A way out of a state, open once it has lasted `after_s` and while all conditions hold."""

    to: int  # an index of the machine's states
    conditions: tuple[TreeNode, ...] = ()
    after_s: float = 0.0


@dataclass(frozen=True, slots=True)
class State:
    name: str
    actions: tuple[TreeNode, ...] = ()
    transitions: tuple[Transition, ...] = ()


@dataclass(frozen=True, slots=True)
class Machine:
    """A state machine, which starts in its first state."""

    states: tuple[State, ...]


@dataclass(frozen=True, slots=True)
class Network:
    """A neural network as the bytes of its file."""

    file_name: str
    format: Literal["npz", "onnx"]
    data: bytes = field(repr=False)

    def error(self, message: str) -> InputError:
        return InputError(Problem(message, self.file_name))


@dataclass(frozen=True, slots=True)
class Script:
    """A Python agent. `place` is a module's name, or the path of a file in `bundle`."""

    place: str
    attribute: str
    bundle: Bundle = field(default_factory=Bundle)


@dataclass(frozen=True, slots=True)
class Keyboard:
    """A person at the keys. Whoever opens the window fills in the fields, with `with_keys`."""

    keys: Mapping[str, tuple[str, int]] = field(default_factory=dict, compare=False)  # slot, value
    held_keys: Callable[[], Collection[str]] | None = field(default=None, compare=False)


Compiled: TypeAlias = BehaviourTree | Machine  # these run inside the game's kernel
Controller: TypeAlias = Compiled | Network | Script | Keyboard


@dataclass(frozen=True, slots=True)
class Individual:
    """A contestant, with one controller for all its agents or one for each role."""

    name: str
    controllers: tuple[Controller, ...]
    sources: tuple[Path, ...] = field(default=(), compare=False, repr=False)  # files and folders

    def with_keys(
        self, keys: Mapping[str, tuple[str, int]], held_keys: Callable[[], Collection[str]]
    ) -> "Individual":
        """Connect its keyboards to a game's `keys` and to a function that says which are held."""
        live = Keyboard(keys, held_keys)
        controllers = (live if isinstance(c, Keyboard) else c for c in self.controllers)
        return Individual(self.name, tuple(controllers))

    def to_data(self) -> dict[str, Any]:
        """Return plain data, by which a tournament's store tells whether it has changed."""
        controllers = list(map(_to_data, self.controllers))
        return {"version": FORMAT_VERSION, "name": self.name, "controllers": controllers}


def _to_data(controller: Controller) -> dict[str, Any]:
    match controller:
        case BehaviourTree(root):
            return {"kind": "tree", "nodes": root.rows()}
        case Machine(states):
            return {"kind": "machine", "states": [_state_to_data(state) for state in states]}
        case Network(file_name, form, data):
            return {"kind": "network", "file": file_name, "format": form, "data": _encode(data)}
        case Script(place, attribute, bundle):
            # Its source may hold keys, and its paths name the user, so neither is stored.
            files = {
                str(path.relative_to(bundle.folders[0])): _encode(hashlib.sha256(source).digest())
                for path, source in bundle.files
            }
            names = {"place": Path(place).name, "attribute": attribute}
            return {"kind": "script", **names, "folders": [], "files": files}
        case Keyboard():
            return {"kind": "keyboard"}


def _state_to_data(state: State) -> list[Any]:
    ways = [[way.to, [n.rows() for n in way.conditions], way.after_s] for way in state.transitions]
    return [state.name, [node.rows() for node in state.actions], ways]


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()
