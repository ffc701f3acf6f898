"""Individuals as plain data for a run's folder. Reading them back runs nothing."""

import base64
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.individual import (
    Controller,
    Individual,
    Keyboard,
    Machine,
    Network,
    Script,
    State,
    Transition,
    Tree,
)
from tiltyard.contest._controllers.tree import from_rows
from tiltyard.core._errors import InputError, Problem
from tiltyard.runtime._user_files import Bundle

FORMAT_VERSION = 1


def individual_to_data(individual: Individual) -> dict[str, Any]:
    controllers = [_to_data(controller) for controller in individual.controllers]
    return {"version": FORMAT_VERSION, "name": individual.name, "controllers": controllers}


def individual_from_data(data: Any, path: Path | str | None = None) -> Individual:
    """The result may hold a script, so this is not for what a server receives."""
    try:
        if data["version"] == FORMAT_VERSION:
            return Individual(data["name"], tuple(map(_from_data, data["controllers"])))
    except (LookupError, TypeError, ValueError):
        raise InputError(Problem("a stored individual is damaged. Run it again.", path)) from None
    raise InputError(Problem("another version of Tiltyard stored this. Use that one.", path))


def _to_data(controller: Controller) -> dict[str, Any]:
    match controller:
        case Tree(root):
            return {"kind": "tree", "nodes": root.rows()}
        case Machine(states):
            return {"kind": "machine", "states": [_state_to_data(state) for state in states]}
        case Network(file_name, form, data):
            return {"kind": "network", "file": file_name, "format": form, "data": _encode(data)}
        case Script(place, attribute, bundle):
            return {
                "kind": "script",
                "place": place,
                "attribute": attribute,
                "folders": list(map(str, bundle.folders)),
                "files": {str(path): _encode(source) for path, source in bundle.files},
            }
        case Keyboard():
            return {"kind": "keyboard"}


def _from_data(data: dict[str, Any]) -> Controller:
    match data["kind"]:
        case "tree":
            return Tree(from_rows(data["nodes"]))
        case "machine":
            return Machine(tuple(map(_state_from_data, data["states"])))
        case "network":
            return Network(data["file"], data["format"], base64.b64decode(data["data"]))
        case "script":
            files = tuple((Path(p), base64.b64decode(text)) for p, text in data["files"].items())
            bundle = Bundle(tuple(map(Path, data["folders"])), files)
            return Script(data["place"], data["attribute"], bundle)
        case "keyboard":
            return Keyboard()
    raise ValueError


def _state_to_data(state: State) -> list[Any]:
    ways = [[way.to, [n.rows() for n in way.conditions], way.after_s] for way in state.transitions]
    return [state.name, [node.rows() for node in state.actions], ways]


def _state_from_data(data: list[Any]) -> State:
    name, actions, ways = data
    transitions = (Transition(to, tuple(map(from_rows, rows)), wait) for to, rows, wait in ways)
    return State(name, tuple(map(from_rows, actions)), tuple(transitions))


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()
