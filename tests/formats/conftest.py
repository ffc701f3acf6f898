import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._main import main
from tiltyard.core._registry import load_world

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """A folder with each release's samples, unpacked. Tests only read it."""
    folder = tmp_path_factory.mktemp("formats") / "samples"
    shutil.copytree(SAMPLES, folder)
    for packed in list(folder.rglob("*.gz")):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
        packed.unlink()
    return folder


@pytest.fixture
def stored(releases, tmp_path, monkeypatch):
    """Copy samples, with their inputs, into an empty current folder."""
    monkeypatch.chdir(tmp_path)

    def copy(*names, release="0.1.0"):
        for name in ("inputs", "printed", *names):
            source = releases / release / name
            (shutil.copytree if source.is_dir() else shutil.copy)(source, name)

    return copy


@pytest.fixture
def printed():
    """Return the rows that a command printed when it made a sample."""

    def read(name):
        lines = Path("printed", f"{name}.jsonl").read_text("utf-8").splitlines()
        return [json.loads(line) for line in lines]

    return read


@pytest.fixture
def command(capsys):
    """Run a command that must succeed, and return its rows."""

    def run(words, *more):
        capsys.readouterr()
        status = main([*words.split(), *more])
        output = capsys.readouterr()
        assert status == 0, output.err
        return [json.loads(line) for line in output.out.splitlines() if line.startswith("{")]

    return run


@pytest.fixture
def assert_kept():
    """Compare rows with stored ones. A later release may add fields, but not change or drop any."""

    def compare(rows, old_rows):
        assert old_rows and len(rows) == len(old_rows)
        for row, old in zip(rows, old_rows, strict=True):
            assert {key: row[key] for key in old} == {
                key: pytest.approx(value) if isinstance(value, float) else value
                for key, value in old.items()
            }

    return compare


@pytest.fixture
def make_resumable():
    """Put this release's numbers on a run, since no other release would resume it."""

    def relabel(folder, then=""):
        query = "UPDATE about SET value = json_replace(value, ?, ?) WHERE key = 'versions'"
        with closing(sqlite3.connect(Path(folder, "results.sqlite"))) as store, store:
            store.execute(query, ("$.tiltyard", tiltyard.__version__))
            for world in ("arena", "household"):
                store.execute(query, (f"$.{world}", load_world(world).version))
            store.execute(then)

    return relabel
