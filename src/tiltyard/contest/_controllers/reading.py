"""Finding individuals by the names that users give them: files, folders, scripts, the keyboard.

Our own files, state machines and lists of controllers, are read here too.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers import tree
from tiltyard.contest._controllers.individual import (
    Controller,
    Individual,
    Keyboard,
    Machine,
    Script,
    State,
    Transition,
)
from tiltyard.contest._controllers.network import read_network
from tiltyard.contest._controllers.tree import TreeNode, fold_keys
from tiltyard.contest._controllers.tree_reader import file_stem, individuals_from_json
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._fields import FieldReader, Fields, check_fields, collecting
from tiltyard.core._json import parse_json
from tiltyard.core._options import Number
from tiltyard.core._source import Source, read_text
from tiltyard.core._yaml import PlainData
from tiltyard.runtime._user_files import Bundle, bundle_module, bundle_script

MAX_FILE_BYTES = 256 * 2**20
MAX_ROLES = 64
FORMAT_VERSION = 1  # of state machines and lists of controllers

_WAIT = Number(0.0, 0.0, 1e6)  # seconds
_YAML_SUFFIXES = (".yaml", ".yml")
_NETWORK_SUFFIXES = (".npz", ".onnx")
_SUFFIXES = (".json", ".json.gz", *_YAML_SUFFIXES, *_NETWORK_SUFFIXES)
_NAMED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)
_PICKED = re.compile(r"(.+)#\s*([0-9]{1,9})", re.DOTALL)
_SCRIPT = re.compile(r"(.+\.py|\w[\w.]+)\s*:\s*([^\W\d][\w.]*)", re.DOTALL)


def read_individuals(paths: Iterable[Path | str]) -> list[Individual]:
    """Read every individual, in order and with distinct names. No script is run.

    Each entry is a file, `FILE#3`, a folder, `file.py:attribute`, `module:attribute` or
    `keyboard`, and may start with `NAME=`.
    """
    found: list[tuple[Individual, str]] = []
    problems: list[Problem] = []
    for entry in paths:
        text = str(entry).strip()
        # Unlike Path's method, this gives no error for a long name.
        is_path = os.path.exists(Path(text.partition("#")[0]))  # noqa: PTH110
        named = None if is_path else _NAMED.fullmatch(text)
        group = []
        with collecting(problems):
            group = _resolve(named[2].strip() if named else text, Path())
        for index, (individual, folder) in enumerate(group):
            name = named[1].strip() + f"#{index}" * (len(group) > 1) if named else individual.name
            found.append((replace(individual, name=name), folder))
    if problems:
        raise InputError(*problems)
    return _with_distinct_names(found)


def numbered_files(folder: Path, suffixes: tuple[str, ...] = _SUFFIXES) -> list[Path]:
    """List a folder's files of individuals, sorted by the last number in their names."""

    def order(file: Path) -> tuple[float, str]:
        numbers = re.findall(r"[0-9]+", file.name)
        return int(numbers[-1]) if numbers else float("inf"), file.name

    try:
        files = [file for file in folder.iterdir() if file.name.lower().endswith(suffixes)]
    except OSError as error:
        raise InputError(Problem(f"the folder cannot be read: {error.strerror}.", folder)) from None
    return sorted((f for f in files if not f.name.startswith(".") and not f.is_dir()), key=order)


def _resolve(text: str, base: Path, *, is_role: bool = False) -> list[tuple[Individual, str]]:
    """Return individuals, each with the name of its file's folder."""
    if not text or "\0" in text:
        raise InputError("an individual's name is empty or not text. Name a file or a folder.")
    path = _under(base, text)
    if not os.path.exists(path):  # noqa: PTH110
        if text.casefold() == "keyboard":
            return [(Individual("keyboard", (Keyboard(),)), "")]
        if picked := _PICKED.fullmatch(text):
            group = _resolve(picked[1].strip(), base, is_role=is_role)
            if int(picked[2]) >= len(group):
                message = f"there is no #{picked[2]}. Use a number from 0 to {len(group) - 1}."
                raise InputError(Problem(message, picked[1]))
            return [group[int(picked[2])]]
        if script := _SCRIPT.fullmatch(text):
            return [_read_script(script[1], script[2], base)]
        raise InputError(Problem("there is no such file or folder. Check the path.", path))
    files = numbered_files(path) if path.is_dir() else [path]
    if not files:
        message = f"this folder holds no individuals. Their files end in {', '.join(_SUFFIXES)}."
        raise InputError(Problem(message, path))
    return [
        (replace(one, sources=(*one.sources, file, path)), file.resolve().parent.name)
        for file in files
        for one in _read(file, is_role)
    ]


def _under(base: Path, text: str) -> Path:
    return Path.home() / text[2:] if text.startswith("~/") else base / text


def _read_script(place: str, attribute: str, base: Path) -> tuple[Individual, str]:
    if not place.endswith(".py"):
        bundle = bundle_module(place, base.resolve()) or Bundle()
        return Individual(f"{place}:{attribute}", (Script(place, attribute, bundle),)), ""
    file = _under(base, place).resolve()
    if not file.is_file():
        message = "this Python file cannot be read: there is no such file. Check the path."
        raise InputError(Problem(message, _under(base, place)))
    script = Script(str(file), attribute, bundle_script(file))
    return Individual(f"{file.name}:{attribute}", (script,)), file.parent.name


def _read(file: Path, is_role: bool) -> list[Individual]:
    suffix = file.suffix.lower()
    if suffix == ".py":
        raise InputError(Problem(f"say which class or function plays: {file}:MyAgent.", file))
    if suffix in _NETWORK_SUFFIXES:
        return [Individual(file.stem, (read_network(file),))]
    text = read_text(file, max_bytes=MAX_FILE_BYTES)
    is_json = ".json" in file.name.lower() or text.lstrip().startswith(("{", "["))
    if is_json and suffix not in _YAML_SUFFIXES:
        data = parse_json(text, file)
        if not isinstance(data, dict) or {"states", "controllers"}.isdisjoint(fold_keys(data)):
            return individuals_from_json(data, file, text=text)
    if not text.strip():
        raise InputError(Problem("the file is empty. Write a controller in it.", file, 1))
    plain = PlainData(Source(text, file).yaml)
    reader, data = FieldReader(file, plain.line_of), plain.value
    if not isinstance(data, dict) or "controllers" not in fold_keys(data):
        individual = Individual(file_stem(file), (_read_machine(reader, data),))
    elif is_role:
        message = "a list of controllers cannot be part of another. List them there."
        raise InputError(Problem(message, *reader.place(data)))
    else:
        individual = _read_roles(reader, data, file)
    reader.finish()
    return [individual]


def _with_distinct_names(found: list[tuple[Individual, str]]) -> list[Individual]:
    """Tell namesakes apart by their folders, or failing that by a number."""
    folders: dict[str, set[str]] = {}
    for individual, folder in found:
        folders.setdefault(individual.name, set()).add(folder)
    individuals: dict[str, Individual] = {}
    repeats: Counter[str] = Counter()
    for individual, folder in found:
        name = individual.name
        name = plain = f"{folder}/{name}" if folder and len(folders[name]) > 1 else name
        while name in individuals:
            repeats[plain] += 1
            name = f"{plain}-{repeats[plain] + 1}"
        individuals[name] = replace(individual, name=name)
    return list(individuals.values())


def _top_fields(reader: FieldReader, data: Any, what: str, *keys: str) -> Fields:
    fields = reader.fields(data, ("version", *keys), what)
    if (version := fields.get("version", FORMAT_VERSION)) not in (1, "1"):
        cause = f"this file has version {version!r:.40}, and this Tiltyard reads {FORMAT_VERSION}."
        fields.fail("version", f"{cause} Correct it, or upgrade Tiltyard.")
    reader.finish()
    return fields


def _listed(value: Any) -> list[Any]:
    """Take a single entry as a list of one."""
    return [] if value is None else value if isinstance(value, list) else [value]


def _read_roles(reader: FieldReader, data: Any, file: Path) -> Individual:
    fields = _top_fields(reader, data, "an individual", "controllers")
    entries = _listed(fields.get("controllers"))
    if not 1 <= len(entries) <= MAX_ROLES or not all(isinstance(e, str) for e in entries):
        message = f"`controllers` must list from 1 to {MAX_ROLES} files or scripts, one per role."
        raise InputError(Problem(message, *fields.place("controllers")))
    controllers: list[Controller] = []
    sources: list[Path] = []
    for entry in entries:
        try:
            (one, _), *rest = _resolve(entry.strip().replace("\\", "/"), file.parent, is_role=True)
            if rest:
                raise InputError(f"{entry} holds {1 + len(rest)} individuals. Pick one: {entry}#0")
        except InputError as error:
            raise InputError(Problem(str(error), *reader.place(entry, data))) from None
        controllers += one.controllers
        sources += one.sources
    return Individual(file_stem(file), tuple(controllers), tuple(sources))


def _read_machine(reader: FieldReader, data: Any) -> Machine:
    top = _top_fields(reader, data, "a state machine", "start", "states")
    written = top.get("states")
    if not isinstance(written, dict) or not written:
        message = "`states` must map at least one name to its state."
        raise InputError(Problem(message, *top.place("states")))
    names = list(written)
    if "start" in top:
        names.insert(0, names.pop(_state_index(top, "start", names)))
    states = []
    for name in names:
        fields = reader.fields(written[name] or {}, ("do", "transitions"), f"the state {name!r}")
        ways = [_transition(reader, way, names) for way in _listed(fields.get("transitions"))]
        states.append(State(name, _leaves(fields, "do", "action"), tuple(ways)))
    size = sum(1 + len(state.actions) for state in states)
    size += sum(1 + len(way.conditions) for state in states for way in state.transitions)
    if size > tree.MAX_NODES:
        cause = f"the machine is over the limit of {tree.MAX_NODES:,} parts."
        top.fail(None, f"{cause} Make it smaller.")
    return Machine(tuple(states))


def _transition(reader: FieldReader, item: Any, names: list[str]) -> Transition:
    fields = reader.fields(item, ("to", "when", "unless", "after"), "a transition")
    barred = (TreeNode("Inverter", {}, (node,)) for node in _leaves(fields, "unless", "condition"))
    conditions = (*_leaves(fields, "when", "condition"), *barred)
    if "to" not in fields:
        fields.fail(None, "this transition leads nowhere. Add `to: STATE`.")
        return Transition(0)
    return Transition(_state_index(fields, "to", names), conditions, fields.read("after", _WAIT))


def _state_index(fields: Fields, key: str, names: list[str]) -> int:
    name = str(fields[key]).strip()
    alike = [name] if name in names else [n for n in names if n.casefold() == name.casefold()]
    if len(alike) != 1:
        message = f"no state is named {name[:60]!r}. {suggest(name, names)}"
        raise InputError(*fields.reader.errors, Problem(message, *fields.place(key)))
    return names.index(alike[0])


def _leaves(fields: Fields, key: str, role: str) -> tuple[TreeNode, ...]:
    nodes = []
    for entry in _listed(fields.get(key)):
        for name, settings in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            with fields.reader.at(settings, entry, fields.place(key)):
                nodes.append(_leaf(tree.kind_name(name), settings, role))
    return tuple(nodes)


def _leaf(name: str, settings: Any, role: str) -> TreeNode:
    kind = tree.KINDS[name]
    keys = list(kind.properties)
    if kind.role != role:
        fitting = ", ".join(other for other in tree.KINDS if tree.KINDS[other].role == role)
        raise InputError(f"{name} is not one of the {role}s. Use one of: {fitting}.")
    if settings is None or settings == {}:
        if role == "action" and not kind.properties[keys[0]].default:
            raise InputError(f"{name} has no direction. Write one, as in `{name}: 1`.")
        return TreeNode(name)
    if not keys:
        raise InputError(f"{name} has no properties. Write its name alone.")
    if len(keys) == 1 and not isinstance(settings, dict):
        settings = {keys[0]: settings}
    fields = check_fields(settings, keys)
    return tree.make_node(name, fold_keys(dict.fromkeys(fields.written) | fields))
