import pickle
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.core._identity import content_id
from tiltyard.core._source import Source
from tiltyard.core._yaml_writer import write_yaml
from tiltyard.tasks._templates.template import Template

ARENA = """\
!ArenaConfig
proc_meta:
  proc_labels:
  - !ProcIfLabels {value: me.rotations.0, cases: [90], labels: [east], default: west}
  - !ProcIfLabels {id: pace, value: me.positions.0.z, cases: [1], labels: [slow], default: fast}
arenas:
  0: !Arena
    timeLimit: !ProcList [100, 250.0]
    items:
    - !Item
      rotations:
      - !ProcIf {value: me.positions.0.x, cases: [5], then: [90], labels: [a],
                 default: 270, default_label: b}
      positions:
      - !Vector3
        z: !ProcList [1, 2]
        x: !ProcListLabelled [{label: left, value: 5}, {label: 7, value: 35}]
      name: Agent
      id: me
    - !Item {name: Wall, colors: !ProcRepeatChoice {amount: 2, value: !ProcColor 2}}
    - !Item {name: Wall, id: unused, sizes: [!ProcVector3Scaled {scales: [2]}]}
    - !Item {name: Wall, rotations: [!ProcList [0]]}
"""


def template(text, seed=1):
    return Template(Source(text, Path("t.yaml")), seed=seed)


def values(text, seed=1):
    return [yaml.safe_load(variation.text) for variation in template(text, seed)]


def test_a_variation_is_written_in_the_usual_style():
    assert template(ARENA).variation(0).text.splitlines() == [
        "!ArenaConfig",
        "arenas:",
        "  0: !Arena",
        "    timeLimit: 100",
        "    items:",
        "    - !Item",
        "      name: Agent",
        "      positions:",
        "      - !Vector3 {x: 5, z: 1}",
        "      rotations:",
        "      - 90",
        "    - !Item",
        "      name: Wall",
        "      colors:",
        "      - !RGB {r: 255, g: 0, b: 0}",
        "      - !RGB {r: 255, g: 0, b: 0}",
        "    - !Item",
        "      name: Wall",
        "      sizes:",
        "      - !Vector3 {x: 2.0, y: 2.0, z: 2.0}",
        "    - !Item",
        "      name: Wall",
        "      rotations: [0]",
    ]


def test_choices_and_labels_are_named_in_the_templates_words():
    arena = template(ARENA)
    last = arena.variation(arena.count - 1)
    assert list(last.choices.items()) == [
        ("timeLimit", "250"),
        ("me.positions.0.x", "35"),
        ("me.positions.0.z", "2"),
        ("Wall.colors", "(0, 255, 0)"),
        ("unused.sizes.0", "(2, 2, 2)"),
        ("Wall2.rotations.0", "0"),
    ]
    assert [choice.name for choice in arena.choices] == list(last.choices)
    assert last.labels == {
        "me.positions.0.x": "7",
        "me.rotations.0": "b",
        "east/west": "west",
        "pace": "fast",
    }
    assert last.stem(3) == "00003_7_b_west_fast"
    assert arena.explanation.startswith("2#ProcList x 2#ProcListLabelled x 2#ProcList x 2#ProcRep")


def test_options_that_differ_are_described_differently():
    text = "a: !ProcList [{name: Wall, h: 1}, {name: Wall, h: 2}, {name: Wall, h: 1}, up, Up]"
    described = [variation.choices["a"] for variation in template(text)]
    assert described[:4] == ["Wall", "Wall #2", "Wall", "up"] and described[4] != "up"


def test_the_last_choice_turns_fastest():
    assert values("[!ProcList [1, 2], !ProcList [a, b]]") == [
        [1, "a"],
        [1, "b"],
        [2, "a"],
        [2, "b"],
    ]


def test_nested_choices_expand_and_are_named_only_where_they_are_made():
    text = "a: !ProcList [0, {b: !ProcList [1, 2], c: !ProcList [3, 4]}, !ProcList [5]]"
    pairs = [{"b": b, "c": c} for b in (1, 2) for c in (3, 4)]
    assert [value["a"] for value in values(text)] == [0, *pairs, 5]
    assert [list(v.choices) for v in template(text)][::4] == [["a"], ["a", "a.b", "a.c"]]


def test_choices_may_stand_in_a_branch_and_in_a_scaled_vector():
    text = """
    a: {id: a, n: !ProcList [1, 2]}
    b: !ProcIf {value: a.n, cases: [1], then: [!ProcList [x, y]], default: z}
    """
    assert [value["b"] for value in values(text)] == ["x", "y", "z", "z"]
    assert ["b" in variation.choices for variation in template(text)] == [True, True, False, False]
    scaled = "!ProcVector3Scaled {base: !Vector3 {x: !ProcList [1, 1e-5]}, scales: [1, 3]}"
    xs = [re.search(r"x: (\S+),", variation.text)[1] for variation in template(scaled)]
    assert xs == ["1.0", "3.0", "1.0e-05", "3.0e-05"]


def test_a_huge_space_is_indexed_without_being_listed():
    digits = template(f"[{', '.join(['!ProcList [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]'] * 30)}]")
    index = 123456789012345678901234567890
    assert digits.count == 10**30
    assert yaml.safe_load(digits.variation(index).text) == list(map(int, str(index)))
    assert digits.index_of(lambda choice: int(str(index)[int(choice.name)])) == index
    with pytest.raises(IndexError):
        digits.variation(digits.count)


def test_restricted_combinations_differ_and_follow_the_seed():
    text = """
    outer: !ProcList [1, 2]
    pair: !ProcRestrictCombinations {amount: %d, item: [!ProcList [a, b, c], !ProcList [d, e, f]]}
    """
    pairs = [tuple(value["pair"]) for value in values(text % 4)]
    assert pairs[:4] == pairs[4:] and len(set(pairs)) == 4
    assert values(text % 4, seed=2) != values(text % 4, seed=1) == values(text % 4, seed=1)
    assert template(text % 10**12).count == 18


def test_conditions_read_forwards_through_conditions_and_options():
    text = """
    a: !ProcIf {value: [b.n, thing.kind], cases: [[!R [0, 0.3], ball]], then: [0], default: false}
    b: {id: b, n: !ProcIf {value: thing.size, cases: [1, 2.0], then: [0.30000000000000004, 9]}}
    c: !ProcList [{id: thing, kind: ball, size: 1}, {id: thing, kind: box, size: 2}]
    d: {id: thing, kind: late, size: 7}
    """
    assert [repr(value["a"]) for value in values(text)] == ["0", "False"]


def test_what_is_not_ours_passes_through():
    text = "!Thing\nid: 7\nsteps: !Process [{id: a}]\nempty:\nagain: &x [1]\nalias: *x\n"
    expected = "!Thing\nid: 7\nsteps: !Process\n- id: a\nempty: null\nagain: [1]\nalias: [1]\n"
    assert template(text).variation(0).text == expected
    assert template(text).explanation == "No variations"


def test_a_template_can_be_pickled():
    assert list(pickle.loads(pickle.dumps(template(ARENA)))) == list(template(ARENA))


IF = "a: {id: a, n: !ProcList [1, 2]}\nb: !ProcIf "
REPEAT = "!ProcRepeatChoice {amount: 1000, value: "
TEN = "!ProcColor 10, "


@pytest.mark.parametrize(
    ("text", "line", "kind", "words"),
    [
        ("a: !ProcList []", 1, "BadValue", "empty"),
        ("a: !ProcList 5", 1, "FaultyType", "must be a list"),
        ("a: !ProcColor 11", 1, "BadValue", "1 to 10"),
        ("a: !ProcColor x", 1, "BadValue", "whole number"),
        ("a: !ProcColour 3", 1, "UnknownName", "Did you mean '!ProcColor'"),
        ("a: !proclist [1]", 1, "UnknownName", "Did you mean '!ProcList'"),
        ("a: !R [1, 2]", 1, "FaultyType", "cases"),
        ("a: !Vector3 {x: [1, 2]}", 1, "FaultyType", "cannot be a list"),
        ("a: !Vector3 {x: !ProcList [1, [2]]}", 1, "FaultyType", "cannot be a list"),
        ("a: !ProcListLabelled [{label: ../up, value: 1}]", 1, "BadLabel", "'/'"),
        ("a: !ProcListLabelled [{lable: x, value: 1}]", 1, "UnknownName", "'label'"),
        ("a: !ProcVector3Scaled {scales: [1, 2], labels: [x]}", 1, "LengthMismatch", "labels"),
        ("a: !ProcVector3Scaled {scales: [big]}", 1, "FaultyType", "scaled by big"),
        ("a: !ProcRepeatChoice {value: 1}", 1, "BadValue", "amount"),
        ("a: !ProcRepeatChoice {amount: 1e12, value: 1}", 1, "TooLarge", "500,000"),
        (f"a: {REPEAT * 3} 1 }}}}}}", 1, "TooLarge", "500,000"),
        (f"!ProcRestrictCombinations {{amount: 1e9, item: [{TEN * 12}]}}", 1, "TooLarge", "limit"),
        ("a: !ProcIfLabels {value: a, cases: [], labels: []}", 1, "FaultyType", "proc_meta"),
        ("proc_meta: {labels: [!ProcIfLabels {}]}", 1, "FaultyType", "proc_labels"),
        (IF + "{value: a.n, cases: [1], then: [0]}", 2, "MissingCase", "a.n = 2"),
        (
            IF + "{value: a.n, cases: [1], then: [0], labels: [x], default: 0}",
            2,
            "MissingCase",
            "_l",
        ),
        (IF + "{value: a.n, cases: [1, 2], then: [0]}", 2, "LengthMismatch", "then"),
        (IF + "{value: [a.n, a.n], cases: [1], then: [0]}", 2, "LengthMismatch", "case"),
        (IF + "{value: a.n, cases: 1, then: [0]}", 2, "FaultyType", "cases"),
        (IF + "{value: a.n, cases: [!R [2, 1]], then: [0]}", 2, "BadValue", "lower end"),
        (IF + "{value: z.n, cases: [1], then: [0]}", 2, "IDNotFound", "'z'"),
        (IF + "{value: a.nn, cases: [1], then: [0]}", 2, "NonExistentVariable", "mean 'n'"),
        (IF + "{id: b, value: b, cases: [1], then: [0]}", 2, "Cycle", "line 2 -> line 2"),
    ],
)
def test_a_broken_template_names_line_kind_and_cause(text, line, kind, words):
    with pytest.raises(InputError) as caught:
        list(template(text))
    assert str(caught.value).startswith(f"t.yaml:{line}: Error ({kind}): ")
    assert words in str(caught.value)


def test_all_faults_of_a_file_are_reported_together():
    with pytest.raises(InputError) as caught:
        template("a: !ProcList []\nb: 1\nc: !ProcColor 0\n")
    assert [problem.line for problem in caught.value.problems] == [1, 3]


def test_a_long_chain_of_conditions_names_the_limit():
    link = "c%d: !ProcIf {id: c%d, value: c%d, cases: [], then: [], default: 1}\n"
    with pytest.raises(InputError, match="limit of 100"):
        list(template("".join(link % (n, n, n + 1) for n in range(400)) + "z: {id: c400}"))


def compounds(children):
    listed = st.lists(children, min_size=1, max_size=3)
    keyed = listed.map(lambda items: ", ".join(map("{}: {}".format, ["z", "name", "a"], items)))
    return st.one_of(
        listed.map(lambda items: f"[{', '.join(items)}]"),
        listed.map(lambda items: f"!ProcList [{', '.join(items)}]"),
        st.builds("{} {{{}}}".format, st.sampled_from(["", "!Item", "!Other"]), keyed),
        st.builds(
            "!ProcRepeatChoice {{amount: {}, value: {}}}".format, st.integers(0, 2), children
        ),
        st.builds("!ProcRestrictCombinations {{amount: 2, item: {}}}".format, children),
        st.builds(
            "!ProcIf {{value: s.n, cases: [1], then: [{}], default: {}}}".format, *[children] * 2
        ),
    )


LEAVES = ["1", "'a: b'", "[null]", "{}", "!Op ''", "!ProcColor 2", "!Vector3 {y: !ProcList [1, 2]}"]


@settings(max_examples=200)
@given(st.recursive(st.sampled_from(LEAVES), compounds, max_leaves=6))
def test_text_from_the_stencil_is_that_of_the_whole_tree(body):
    varied = template(f"body: [{body}]\nsame: {body}\nswitch: {{id: s, n: !ProcList [1, 2]}}")
    for index in range(0, varied.count, varied.count // 12 * 2 + 1):
        variation = varied.variation(index)
        assert variation.text == write_yaml(varied.tree(index))
        assert variation.id == content_id(Source(variation.text, Path("v.yaml")).yaml)


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        ("!ProcList [{id: bar, name: Wall}, {id: bar, name: Ramp}]", "bar"),
        ("!ProcListLabelled [{label: l, value: !ProcList [{id: bar}]}]", "bar"),
        ("!ProcList [{id: a, name: Ramp}, {id: b, name: Ramp}]", "Ramp"),
        ("!ProcList [{name: Wall, n: 1}, {name: Wall, n: 2}]", "Wall2"),
        ("!ProcIf {value: w.name, cases: [Wall], then: [{name: Ramp}], labels: [l]}", "Ramp"),
        ("!ProcList [{id: bar, name: Wall}, {name: Ramp}]", "items.1"),
    ],
)
def test_a_choice_among_items_is_named_by_what_they_share(choice, name):
    first = template(f"items: [{{name: Wall}}, {choice}]\nw: {{id: w, name: Wall}}").variation(0)
    assert next(iter(first.choices | first.labels)) == name


def test_remembered_conditions_come_out_as_fresh_ones_do():
    text = """
    a: {id: a, n: !ProcList [1, !ProcList [2, 3]], m: !ProcList [1, 2]}
    b: {id: b, n: !ProcIf {value: [a.n, a.m], cases: [[2, 1], [3, 2]], then: [1, 2], default: 0}}
    c: !ProcIf {value: b.n, cases: [1], default: {id: c, n: 4},
      then: [{id: c, n: !ProcList [4, 5]}]}
    d: !ProcIf {value: c.n, cases: [4, 5], then: [four, five]}
    """
    used = template(text)
    assert [*used, *used] == [template(text).variation(n) for n in range(used.count)] * 2
