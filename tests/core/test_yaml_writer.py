from pathlib import Path

import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tiltyard.core._identity import canonical
from tiltyard.core._yaml import Mapping, Scalar, Sequence, parse_yaml
from tiltyard.core._yaml_writer import BlockSequence, write_yaml

TEXTS = st.text("ab1 .-:?#,[]{}&*!|>'\"%@`\\\n\t\x85\xa0\ufeffé😀", max_size=5).filter(
    lambda text: text != "<<"
)
TAGS = st.sampled_from([None, None, "!Item", "!Vector3", "!a b", "tag:example.org,2000:x"])


def collections(children):
    pairs = st.dictionaries(TEXTS, children, max_size=3).map(
        lambda found: [(Scalar(key), value) for key, value in found.items()]
    )
    items = st.lists(children, max_size=3)
    return (
        st.builds(Mapping, pairs, TAGS)
        | st.builds(Sequence, items, TAGS)
        | st.builds(BlockSequence, items, TAGS)
    )


def rewritten(text):
    return write_yaml(parse_yaml(text, Path("a.yaml")))


@settings(max_examples=300)
@given(st.recursive(st.builds(Scalar, TEXTS, TAGS, st.booleans()), collections, max_leaves=8))
def test_any_tree_is_read_back_with_the_same_content(tree):
    assume(not isinstance(tree, Scalar) or tree.text)  # an empty file is refused
    assert canonical(parse_yaml(write_yaml(tree), Path("a.yaml"))) == canonical(tree)


def test_the_style_is_that_of_animal_ai():
    text = """
    !Arena
    items:
        - !Item
          skins:
            - panda
          sizes: [!Vector3 {z: 3, x: 1}]
          name: Wall  # a comment
        - plain: {a: [[1], []], b: {}}
    t: 5
    """
    assert rewritten(text).splitlines() == [
        "!Arena",
        "t: 5",
        "items:",
        "- !Item",
        "  name: Wall",
        "  sizes:",
        "  - !Vector3 {x: 1, z: 3}",
        "  skins: [panda]",
        "- plain:",
        "    a:",
        "    - [1]",
        "    - []",
        "    b: {}",
    ]


def test_other_readers_see_the_same_values():
    text = "a:\n- on\n- 'on'\n- 010\n- '5'\n- x, y\n- 1:30\n- !!str 7\n-\nb: |\n  two\n  lines\n"
    assert yaml.safe_load(rewritten(text)) == yaml.safe_load(text)
