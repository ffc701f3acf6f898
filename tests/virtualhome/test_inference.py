import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.runtime._user_files import TextFile
from tiltyard.virtualhome._preconditions import (
    CHARACTER,
    Entity,
    Fact,
    InferenceError,
    facts_from_json,
    infer_facts,
)
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._program import parse_program
from tiltyard.worlds.household._verbs import VERBS


def program(steps):
    """Read `Walk table, PutBack cup table`."""
    lines = (step.split() for step in steps.split(","))
    text = "\n".join(f"[{verb}]" + "".join(f" <{n}> (1)" for n in names) for verb, *names in lines)
    return parse_program(text, any_verb=True)


def inferred(program, catalogue):
    try:
        return set(infer_facts(program, catalogue))
    except InferenceError:
        return None


def test_every_program_gets_virtualhomes_facts(reference):
    catalogue = load_catalogue(reference.folder / "resources")
    rows = reference.rows("programs")
    assert len(rows) == 2279
    for number, row in enumerate(rows):
        text = row["text"]
        if number % 2:
            text = re.sub(r"\[\w+\]", lambda verb: verb[0].upper(), text)
        wanted = None if row["inferred"] is None else set(facts_from_json(row["inferred"]))
        assert inferred(parse_program(text, any_verb=True), catalogue) == wanted, row["id"]
        if wanted:
            written = [fact.to_json() for fact in wanted]
            assert all(fact in row["inferred"] for fact in written), row["id"]


@pytest.mark.parametrize(
    ("steps", "facts"),
    [
        ("SwitchOn toaster, SwitchOff toaster", "is_off toaster, plugged toaster"),
        ("PlugIn toaster, SwitchOff toaster", "unplugged toaster, is_on toaster"),
        ("SwitchOn hoverboard", "is_off hoverboard"),
        ("StandUp", "sitting character"),
        ("Sit bed, Watch tv, StandUp, Touch cup", "atreach bed tv, facing bed tv, free bed"),
        ("Grab cup, Lie bed, Drink cup, PutBack cup desk", "atreach bed desk, free bed"),
        ("Grab cup, Walk tap, Wash cup, Flush toy", "atreach toy tap"),
        ("PutOff hat", "in hat character"),
        (
            "Walk kitchen, Walk tap, Run bathroom, Run tap",
            "location tap kitchen, location tap bathroom",
        ),
        ("Open box, Grab toy, Close box, Grab cup", "closed box, inside toy box"),
        ("Close box, Open box", ""),
        ("Find desk, Grab cup, Find desk, Drink cup", "in cup desk"),
    ],
)
def test_each_rule(steps, facts):
    found = infer_facts(program(steps), load_catalogue())
    words = (filter(None, (f.kind, f.thing.name, f.other and f.other.name)) for f in found)
    assert ", ".join(map(" ".join, words)) == facts


@pytest.mark.parametrize(
    ("steps", "virtualhomes", "strict"),
    [
        ("Close box, Open box", [], ["open"]),
        ("Lie floor, Sleep, WakeUp, StandUp", ["sitting"], []),
        ("WakeUp, StandUp", ["sitting"], ["sitting"]),
    ],
)
def test_strict_corrects_two_rules(steps, virtualhomes, strict):
    for dialect, kinds in ("v1", virtualhomes), ("v2", virtualhomes), ("strict", strict):
        facts = infer_facts(program(steps), load_catalogue(), dialect)
        assert [fact.kind for fact in facts] == kinds


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ("SwitchOn tv, Find tv, SwitchOn tv", "step 3: the tv is switched on twice"),
        ("PlugIn tv, PlugIn tv", "step 2: the tv is plugged in twice"),
        ("Lie bed, Sit bed", "step 2: the character sits down without"),
        ("PutOff hat, PutOn hat, PutOff hat", "step 3: the hat is taken off twice"),
        ("Walk kitchen, Find fridge", "step 2: the fridge is used after a walk to a room"),
    ],
)
def test_a_rejection_names_the_step(steps, why):
    with pytest.raises(InferenceError, match=why):
        infer_facts(program(steps), load_catalogue())


_NAMES = st.lists(st.sampled_from(["bed", "cup", "desk", "kitchen"]), max_size=3)


@given(st.lists(st.tuples(st.sampled_from([*VERBS, "Fold"]), _NAMES), min_size=1, max_size=12))
def test_any_steps_give_facts_about_their_own_things_that_read_back(steps):
    text = ",".join(" ".join([verb, *names]) for verb, names in steps)
    facts = inferred(program(text), load_catalogue()) or set()
    named = {Entity(name, 1) for _, names in steps for name in names} | {CHARACTER, None}
    assert all({fact.thing, fact.other} <= named for fact in facts)
    assert set(facts_from_json([fact.to_json() for fact in facts])) == facts


def test_facts_are_read_however_they_are_typed(tmp_path):
    path = tmp_path / "facts.json"
    text = '[{"Is On": ["Floor Lamp", 2]},\r\n{"in": [["hat", " 1"], ["character", "1"]]}]'
    path.write_text(text, encoding="utf-16")
    hat, lamp = Entity("hat", 1), Entity("floor_lamp", 2)
    assert facts_from_json(TextFile(path).json()) == [
        Fact("is_on", lamp),
        Fact("in", hat, CHARACTER),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"closed": ["box", "1"]}, "not a list of preconditions"),
        ([{"closd": ["box", "1"]}], "precondition 1: .* Did you mean 'closed'"),
        ([{}, {"inside": ["box", "1"]}], "precondition 2: 'inside' takes two objects"),
        ([{"closed": ["box", "one"]}], "is not an object"),
    ],
)
def test_bad_facts_are_named(data, message):
    with pytest.raises(InputError, match=message):
        facts_from_json(data)
