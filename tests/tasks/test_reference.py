"""Results recorded from procgen-companion, or reasoned from its manual, and real configs."""

import hashlib
import json
from collections import Counter

import pytest
import yaml

from tiltyard.cli._main import procgen
from tiltyard.core._identity import content_id
from tiltyard.core._source import Source
from tiltyard.tasks._templates.template import Template


class TagKeeper(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
    """An independent reader of our output: PyYAML's own, which follows YAML 1.1."""


def construct_tagged(loader, tag, node):
    if isinstance(node, yaml.MappingNode):
        return {"!": tag, **loader.construct_mapping(node, deep=True)}
    return {"!": tag}


TagKeeper.add_multi_constructor("!", construct_tagged)


def normalised(value):
    if isinstance(value, dict):
        return {str(key): normalised(item) for key, item in value.items()}
    if isinstance(value, list):
        return [normalised(item) for item in value]
    if isinstance(value, float):
        value = round(value, 6)
        return int(value) if value.is_integer() else value
    return value


def load(path):
    return normalised(yaml.load(path.read_text(encoding="utf-8"), TagKeeper))


def as_json(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def variations(folder):
    return sorted(folder.glob("[0-9]*.yaml"))


def digest(folder):
    text = "".join(f"{path.name}\n{as_json(load(path))}\n" for path in variations(folder))
    return hashlib.sha256(text.encode()).hexdigest()


def value_at(value, path):
    for step in path.split("."):
        value = value[int(step)] if isinstance(value, list) else value[step]
    return as_json(value)


@pytest.fixture(scope="module")
def cases(shared):
    folders = [shared / "arena" / "templates" / name for name in ("upstream", "tricky")]
    return {
        folder / name: case
        for folder in folders
        for name, case in json.loads((folder / "expected.json").read_text()).items()
    }


def having(cases, key):
    chosen = [(path, case) for path, case in cases.items() if key in case]
    assert chosen
    return chosen


def test_gen_and_sample_give_the_recorded_digests(cases, tmp_path, capsys):
    for path, case in having(cases, "gen_digest"):
        assert procgen(["gen", str(path), "-o", str(tmp_path)]) == 0
        assert capsys.readouterr().out.startswith(f"Total possible variations: {case['count']}\n")
        assert [file.name for file in variations(tmp_path)[:4]] == case["first_names"]
        assert digest(tmp_path) == case["gen_digest"], path.name
        assert procgen(["sample", str(path), "20", "-o", str(tmp_path)]) == 0
        assert digest(tmp_path) == case["sample20_digest"], path.name
        capsys.readouterr()


def test_broken_templates_fail_and_write_nothing(cases, tmp_path, capsys):
    for path, case in having(cases, "error"):
        assert procgen(["gen", str(path), "-o", str(tmp_path / "out")]) == 1
        kind = case["error"] if case["error"].isalpha() else "BadValue"
        message = capsys.readouterr().err
        assert message.startswith(f"{path}:") and f"Error ({kind}): " in message
        assert list(tmp_path.iterdir()) == []


def test_restricted_combinations_are_distinct_and_fixed(cases, tmp_path):
    for path, case in having(cases, "restricted"):
        where, distinct = case["restricted"]["path"], case["restricted"]["distinct"]
        template = Template.read(path)
        assert template.explanation == case.get("explanation", template.explanation)
        assert len({variation.id for variation in template}) == template.count == case["count"]
        assert procgen(["gen", str(path), "--head", "120", "-o", str(tmp_path)]) == 0
        generated = {value_at(load(file), where) for file in variations(tmp_path)}
        assert len(generated) == distinct
        assert procgen(["sample", str(path), "60", "-o", str(tmp_path)]) == 0
        assert {value_at(load(file), where) for file in variations(tmp_path)} <= generated


def test_the_large_example_uses_every_position_and_both_rotations(shared):
    template = Template.read(shared / "arena/templates/upstream/real_example1.yaml")
    texts = [variation.text.split("\n") for variation in template]
    assert sorted(Counter(lines[9] for lines in texts).values()) == [500] * 6
    assert Counter(lines[11].strip() for lines in texts) == {"- 0": 1500, "- 180": 1500}


def test_output_has_the_exact_bytes(shared, tmp_path):
    templates = shared / "arena" / "templates"
    assert procgen(["gen", str(templates / "tricky/label_order.yaml"), "-o", str(tmp_path)]) == 0
    expected = list((templates / "upstream_output_sample").iterdir())
    assert len(expected) == len(variations(tmp_path)) + 1
    for file in expected:
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_every_real_config_comes_through(real_configs, tmp_path):
    config, output = tmp_path / "config.yaml", tmp_path / "out"
    for row in real_configs.values():
        config.write_bytes(row["yaml"].encode())
        assert procgen(["gen", str(config), "-o", str(output)]) == 0
        assert digest(output) == row["digest"], row["id"]
        listed = json.loads((output / "manifest.jsonl").read_text())
        assert listed["id"] == content_id(Source.read(output / "00000.yaml").yaml)
