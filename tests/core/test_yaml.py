import codecs
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._identity import content_id, derive_seed
from tiltyard.core._source import read_text
from tiltyard.core._yaml import Mapping, Scalar, parse_yaml

WORDS = st.text("abc é:#-", max_size=6)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


def parse(text):
    return parse_yaml(text, Path("a.yaml"))


def plain(node):
    if isinstance(node, Scalar):
        return node.value
    if isinstance(node, Mapping):
        return {key.text: plain(value) for key, value in node.pairs}
    return [plain(item) for item in node.items]


@given(DATA)
def test_layout_changes_neither_the_values_nor_the_id(data):
    block = parse(yaml.safe_dump([data], sort_keys=False))
    flow = parse(yaml.safe_dump([data], default_flow_style=True, allow_unicode=True))
    assert plain(block) == plain(flow) == [data]
    assert content_id(block) == content_id(flow)


@given(st.text("ab:-[]{},&*!|>#'\"\n\t \x01%", max_size=30))
def test_any_text_parses_or_gets_a_line(text):
    try:
        parse(text)
    except InputError as error:
        assert 1 <= error.problems[0].line <= text.count("\n") + 1


def test_ids_and_seeds_stay_as_they_were_stored():
    assert content_id(parse("!A {x: 1.0, y: [a]}")) == content_id(parse("!A\ny: ['a']\nx: 1"))
    assert content_id(parse("!A {x: 1}")) != content_id(parse("!B {x: 1}"))
    assert (content_id(parse("!A {x: 1}")), derive_seed(0, "a")) == ("934de07f2695b325", 622115948)


def test_words_that_older_yaml_misreads_stay_text():
    assert plain(parse("[ON, no, 010, 1e3, '1', ~]")) == ["ON", "no", 10, 1000.0, "1", None]


def test_merge_keys_and_pasted_indentation_work():
    text = "a: &base {x: 1, y: 2}\nb:\n\xa0\xa0<<: *base\n\xa0\xa0y: 3\n---\n"
    assert plain(parse(text))["b"] == {"x": 1, "y": 3}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\nb: 2\na: 3", "a.yaml:3: the key 'a' is already on line 1"),
        ("a:\n\tb: 1", "a.yaml:2: YAML does not allow a tab"),
        ("a: [1, 2\nb: 3", "a.yaml:2: this is not valid YAML"),
        ("a: 1\n---\nb: 2", "a.yaml:3: a second document"),
        ("a: &a [*a]", "a.yaml:1: *a has no finished anchor"),
        ("# nothing", "the file is empty"),
        ("[" * 100_000, "limit of 100 levels"),
        (BOMB, "limit of 2,000,000 values"),
    ],
    ids=lambda value: value[:12],
)
def test_faults_are_told_with_their_line(text, words):
    with pytest.raises(InputError) as caught:
        parse(text)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "data",
    ["café: 1\r\n".encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
    + [codecs.BOM_UTF32_LE + "café: 1\r".encode("utf-32-le")],
)
def test_text_is_read_however_it_was_saved(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    assert read_text(tmp_path / "a") == "café: 1\n"


def test_what_is_not_text_is_refused(tmp_path):
    (tmp_path / "picture").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    for name, words in (("picture", "not a text file"), ("none", "no such file"), ("", "a folder")):
        with pytest.raises(InputError, match=words):
            read_text(tmp_path / name)
    with pytest.raises(InputError, match="over the limit"):
        read_text(tmp_path / "picture", max_bytes=9)


def test_a_suggestion_is_the_nearest_name_or_the_list():
    assert suggest("WAL", ["Wall", "Ramp"]) == "Did you mean 'Wall'?"
    assert suggest("tree", ["Wall", "Ramp"]) == "Use one of: Wall, Ramp."


def test_json_may_escape_an_emoji():
    texts = ["\N{BRICK}", "\\ud83e\\uddf1"]
    assert [item.text for item in parse_yaml(json.dumps(texts), Path("a.json")).items] == texts


@pytest.mark.parametrize("text", ["a\xd7b", "x: \xbd \xb1", "--?Q-\u20ac-\nXXXXXXX\n", "acaf\xe9b"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_short_and_noisy_text_is_not_misread(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize(
    "line",
    [
        *("b:{}2", "b{}: 2", "b: 2{}", "b: [1,{}2]", "{}b: 2", "b: 'x'{}", "b: 2{}# note"),
        *("b: !Tag{}[1]", "b: {{x:{}1}}", "b: it's{}Al's", "b: x\n  y{}z"),
    ],
)
@pytest.mark.parametrize("odd", "\xa0\u2009\u202f\u3000\u200b\u2060")
def test_an_invisible_character_is_named_with_its_line(line, odd):
    if odd == "\xa0" and line.startswith("{}"):
        line = "b:\n  c:{}1"  # at the start of a line it is taken for indentation
    number = 2 + line.count("\n")
    with pytest.raises(InputError, match=rf"a.yaml:{number}: column .*U\+{ord(odd):04X}"):
        parse(f"a: 'x{odd}' # {odd}\n{line.format(odd)}\nz: 3")


def test_invisible_characters_stay_in_text():
    text = "a: '1\xa02' # \xa0\nb: |\n  x\u200by\nc: \U0001f469\u200d\U0001f4bb\n"
    assert plain(parse(text)) == {"a": "1\xa02", "b": "x\u200by\n", "c": text[-4:-1]}
    with pytest.raises(InputError, match="not valid YAML"):
        parse(text + "d: [")
    assert plain(parse_yaml("a: 1\xa02", Path("a.yaml"), is_stored=True)) == {"a": "1\xa02"}
