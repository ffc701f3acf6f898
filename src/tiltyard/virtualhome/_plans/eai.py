"""Embodied Agent Interface (EAI): its models' outputs, and the goals and scenes they are for."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import read_json
from tiltyard.worlds.household._program import ProgramError, Step, make_ref, make_step

GOAL_FILE = "task_state_LTL_formula_accurate.json"

_SCENE, _GROUP = "TrimmedTestScene1_graph", "results_intentions_march-13-18"
_OTHER_FOLDER = re.compile(r"\..*|initstate|state_list|TrimmedTestScene\d.*|results_.*_.*-\d+.*")
_GRAPH_FILE = re.compile(r"file(.+)\.json(?:\.gz)?")
_OUTPUT_START = re.compile(r"""\{\s*+["'}]""")
_NEXT_OBJECT = re.compile(r"[\s,]*+(?=\{)")
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)  # a key may be repeated
_EXAMPLE = '"WALK": ["sink", "42"]'


class Benchmark:
    """The goals and starting graphs that lie anywhere below a folder, by identifier."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(Problem("there is no such folder. Name EAI's with --eai.", folder))
        self.folder = folder
        self.scenes: dict[str, Path] = {}
        goal_files = []
        for path in _files(folder):
            if path.name.removesuffix(".gz") == GOAL_FILE:
                goal_files.append(path)
            graph = _GRAPH_FILE.fullmatch(path.name)
            if graph and (path.parent.name == _GROUP or graph[1] not in self.scenes):
                self.scenes[graph[1]] = path
        if not goal_files:
            fix = "Name the folder that holds it and init_and_final_graphs."
            raise InputError(Problem(f"there is no {GOAL_FILE} below this folder. {fix}", folder))
        self.goals: dict[str, tuple[str, Any]] = {}  # each after its task's name
        self._read_goals(goal_files[0])

    def _read_goals(self, path: Path) -> None:
        try:
            for title, by_identifier in read_json(path)["scene_1"].items():
                for identifier, entry in by_identifier.items():
                    self.goals[identifier] = title, entry["vh_goal"]
        except (AttributeError, KeyError, TypeError):
            layout = "scene_1, a task's name, an identifier, vh_goal"
            raise InputError(
                Problem(f"the goals must lie under the keys {layout}.", path)
            ) from None


def _files(folder: Path) -> Iterator[Path]:
    """Leave out the dataset's other scenes and groups, which use the same file names."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name in (_SCENE, _GROUP) or not _OTHER_FOLDER.fullmatch(name)
        )
        yield from (Path(parent, name) for name in sorted(names))


def is_output(text: str) -> bool:
    return bool(_OUTPUT_START.search(text))


def output_pairs(text: str) -> list[tuple[str, Any]]:
    """Return an output's verbs with their arguments. A code fence or prose may surround it."""
    fenced = text.split("```")[1::2]
    text = next(filter(is_output, fenced), text).replace("\xa0", " ")
    if '"' not in text:
        text = text.replace("'", '"')  # as Python prints it
    pairs: list[tuple[str, Any]] = []
    start = _OUTPUT_START.search(text)
    position = start.start() if start else 0
    try:
        while True:
            found, position = _DECODER.raw_decode(text, position)
            pairs += found
            if not (gap := _NEXT_OBJECT.match(text, position)):
                return pairs
            position = gap.end()
    except (ValueError, RecursionError) as error:
        at = getattr(error, "pos", position)
        place = f"at {text[at : at + 30]!r}" if text[at:].strip() else "where it ends"
        message = f"the output is not valid JSON {place}. Write it as {{{_EXAMPLE}, ...}}."
        raise ProgramError(message) from None


def output_step(pair: tuple[str, Any], line: int | None, *, any_verb: bool = False) -> Step:
    verb, words = pair
    is_plain = isinstance(words, list) and all(isinstance(word, str | int) for word in words)
    if not is_plain or len(words) % 2:
        raise ProgramError(f"{verb[:40]} needs a class and an id for each object: {_EXAMPLE}.")
    refs = tuple(map(make_ref, map(str, words[::2]), map(str, words[1::2])))
    return make_step(verb.strip(" []"), refs, line, any_verb=any_verb)
