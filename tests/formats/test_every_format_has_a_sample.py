"""Fails when a format's number is raised, or a new one appears, and no sample carries it."""

import ast
import json
import re
import sqlite3
import zipfile
import zlib
from contextlib import closing
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

import tiltyard

ADVICE = "See docs/formats.md."


def query(text):
    def read(path):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as store:
            return store.execute(text).fetchone()[0]

    return read


def stated(key):
    """Read the first number that follows this word in a text."""
    return lambda path: int(re.search(rf'{key}"?:? ?(\d+)', path.read_text("utf-8"))[1])


def npz_header(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("tiltyard.json"))


def npz_version(path):
    with np.load(path) as arrays:
        return int(arrays["version"])


def individual_version(path):
    return json.loads(zlib.decompress(query("SELECT data FROM individuals")(path)))["version"]


USER_VERSION = query("PRAGMA user_version")

# Each constant as package, module and name; then its sample, and how to read the number there.
SAMPLES = {
    "api demos FORMAT": ("demos.jsonl", stated("format")),
    "builder network VERSION": ("language.npz", lambda path: npz_header(path)["about"]["version"]),
    "builder t5 FORMAT": ("t5/tiltyard.json", stated("format")),
    "contest evolution FORMAT_VERSION": ("evolution/checkpoint.json", stated("version")),
    "contest reading FORMAT_VERSION": ("inputs/machine.yaml", stated("version")),
    "contest network FORMAT_VERSION": ("inputs/network.npz", npz_version),
    "contest individual FORMAT_VERSION": ("collector/results.sqlite", individual_version),
    "evaluation store FORMAT": ("explained/results.sqlite", USER_VERSION),
    "evaluation store format": ("audit/audit.sqlite", USER_VERSION),
    "core weights FORMAT": ("gan/generator.npz", lambda path: npz_header(path)["format"]),
    "agents program VERSION": ("lines.jsonl", stated("protocol")),
    "evaluation study FORMAT": ("inputs/study.yaml", stated("format")),
    "levels comparison format": ("comparison/comparison.sqlite", USER_VERSION),
    "levels store format": ("archive/archive.sqlite", USER_VERSION),
    "ledger HEADER": ("suite/.tiltyard-files", stated("tiltyard-files")),
    "runtime database format": ("scores/jobs.sqlite", USER_VERSION),
    "tasks suite MANIFEST_FORMAT": ("suite/manifest.jsonl", stated("format")),
}

# A plain `version` is that of a world or a game, and has a test of its own.
CONSTANT = re.compile(r"format|(\w*_)?(FORMAT|VERSION)(_\w+)?")


def assignments(body):
    """Yield the names and values that a module and its classes assign."""
    for node in body:
        match node:
            case ast.ClassDef():
                yield from assignments(node.body)
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                yield from zip(names, values, strict=False)
            case ast.Assign([name], value) | ast.AnnAssign(name, _, value):
                yield name, value


def format_numbers():
    source = Path(tiltyard.__file__).parent
    for path in source.rglob("*.py"):
        text = path.read_text("utf-8")
        if ledger := re.search(r"tiltyard-files (\d+)", text):
            yield "ledger HEADER", int(ledger[1])
        if not re.search(r"(FORMAT|VERSION|\bformat\b)[^\n=]*=", text):
            continue
        place = f"{path.relative_to(source).parts[0]} {path.stem.lstrip('_')}"
        for pair in assignments(ast.parse(text).body):
            match pair:
                case ast.Name(name), ast.Constant(int(number)) if CONSTANT.fullmatch(name):
                    yield f"{place} {name}", number


def test_every_format_number_is_carried_by_a_sample(releases):
    numbers = sorted(format_numbers())
    assert [constant for constant, _ in numbers] == sorted(SAMPLES), ADVICE
    for constant, number in numbers:
        name, read = SAMPLES[constant]
        assert number in map(read, releases.glob(f"*/{name}")), f"{constant} is new. {ADVICE}"


@pytest.mark.parametrize("group", ["tiltyard.worlds", "tiltyard.games"])
def test_every_world_and_game_has_stored_actions_of_its_version(group, releases):
    read = query("SELECT value FROM about WHERE key = 'versions'")
    runs = [json.loads(read(path)) for path in releases.glob("*/*/results.sqlite")]
    points = distribution("tiltyard").entry_points.select(group=group)
    assert points
    for point in points:
        versions = [run.get(point.name) for run in runs]
        assert point.load().version in versions, f"{point.name} is new. {ADVICE}"
