"""Reading programs, and plans in the other forms that models write."""

import gzip
import json
import pickle
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._source import read_text
from tiltyard.virtualhome._plans.parsing import parse_plan
from tiltyard.virtualhome._plans.scoring import lcs_length
from tiltyard.worlds.household._program import (
    MAX_PROBLEMS,
    ProgramError,
    Ref,
    Step,
    parse_program,
    parse_step,
)
from tiltyard.worlds.household._verbs import VERBS

WALK, OPEN = "[WALK] <fridge> (1)", "[OPEN] <fridge> (1)"


def outcome(plan, read=parse_plan):
    try:
        return [str(step) for step in read(plan).steps]
    except ProgramError as error:
        return {"error": error.kind, "line": error.line}


@pytest.mark.parametrize("read", [parse_program, parse_plan])
def test_the_recorded_texts_give_what_is_wanted(shared, read):
    for line in (shared / "household/vectors/text_cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        assert outcome(case["text"], read) == case["wanted"], case["id"]


def test_the_crowds_programs_parse_exactly_when_they_do_upstream(shared):
    with gzip.open(shared / "household/programs.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            title, description, _, _, *steps = row["text"].strip().split("\n")
            program = parse_program(row["text"], any_verb=True)
            assert (program.title, program.description) == (title.strip(), description.strip())
            assert len(program.steps) == len(steps)
            assert isinstance(outcome(row["text"]), list) == row["parses"], row["id"]


def test_every_number_form():
    assert parse_step("[Walk] <Washing Machine> (289)").refs == (Ref("washing_machine", 289),)
    assert parse_step("[Put] <cup> (1.1000) <table> (12.10)") == Step(
        "PUTBACK", (Ref("cup", 1, 1000), Ref("table", 12, 10))
    )
    assert parse_program("<char1> [Walk] <a> (1)\n<CHAR1>[Sleep]").agent == 1
    assert parse_program("<char0> [Walk] <a> (1)\n[Sleep]").agent == 0


@pytest.mark.parametrize(
    "text",
    [
        "[Draft] Get food\n[Walk] over and open it [later].\n\n\n{}\n{}",
        "Get food\n\n{}\n\n\n\n{}",
        "{}\n{}\n\n\n# done",
        "Here is the plan:\n```\n1. {}\n2) {}  # cold\n```\nSee note [1].",
        "Task: Get food\nStep 1: {}\n**Step 2:** `{}`",
        "- {} [0]\r- {} [1]",
    ],
)
def test_text_around_the_steps_is_left_aside(text):
    assert outcome(text.format(WALK, OPEN)) == [WALK, OPEN]


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("[Opne] <fridge> (1)", "unknown_action", "Did you mean 'Open'"),
        ("[TurnLeft]", "unknown_action", "Unity only"),
        ("[PutIn] <milk> (1)", "arity", "[PutIn] <class> (1) <class> (1)"),
        ("[Open] <fridge>", "syntax", "<fridge> (1)"),
        ("[Open] fridge (1)", "syntax", "<class> (number)"),
        ("[Open] <> (1)", "syntax", "no class"),
        ("[Open] <fridge> (-1)", "syntax", "not a number"),
        (f"[Open] <fridge> ({'9' * 30})", "syntax", "not a number"),
        ("Open] <fridge> (1)", "syntax", "square brackets"),
        ("and then [StandUp]", "syntax", "square brackets"),
        (f"{OPEN}, [Sleep]", "syntax", "several steps"),
        (f"{OPEN} | {OPEN}", "multi_agent", "several agents"),
        (f"<char1> {OPEN}", "multi_agent", "<char1>"),
        (OPEN + " x" * 5000, "syntax", "2,000 characters"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_step_is_never_skipped(line, kind, words):
    with pytest.raises(ProgramError) as caught:
        parse_program(f"{WALK}\n\n{line}\n{OPEN}", "p.txt")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.line, error.step) == (kind, 3, 2)
    assert str(error).startswith("p.txt:3: ") and words in str(error)


def test_all_problems_are_told_at_once_up_to_a_limit(tmp_path):
    path = tmp_path / "p.txt"
    path.write_text(f"T\nD\n\n\n[Fold] <a> (1)\n{WALK}\n[Sleep] <bed> (1)\n", "utf-16")
    with pytest.raises(ProgramError) as caught:
        parse_program(read_text(path), path)
    assert [problem.line for problem in caught.value.problems] == [5, 7]
    kept = parse_program(read_text(path), path, any_verb=True).steps
    assert [(step.verb, step.line) for step in kept[::2]] == [("FOLD", 5), ("SLEEP", 7)]
    with pytest.raises(ProgramError) as caught:
        parse_program("[Walk]\n" * 5000)
    assert len(caught.value.problems) == MAX_PROBLEMS + 1


@pytest.mark.parametrize(
    ("english", "step"),
    [
        ("Walk to living room", "[WALK] <living_room> (1)"),
        ("run to the Kitchen.", "[RUN] <kitchen> (1)"),
        ("Turn to television", "[TURNTO] <television> (1)"),
        ("Look at wall clock", "[LOOKAT] <wall_clock> (1)"),
        ("Point at light", "[POINTAT] <light> (1)"),
        ("Sit on couch", "[SIT] <couch> (1)"),
        ("Lie on bed", "[LIE] <bed> (1)"),
        ("Type on keyboard", "[TYPE] <keyboard> (1)"),
        ("Switch off light", "[SWITCHOFF] <light> (1)"),
        ("Plug in iron", "[PLUGIN] <iron> (1)"),
        ("Plug out iron", "[PLUGOUT] <iron> (1)"),
        ("Put water glass on coffee table", "[PUTBACK] <water_glass> (1) <coffee_table> (1)"),
        ("Put food onion in fridge", "[PUTIN] <food_onion> (1) <fridge> (1)"),
        ("Put back remote control", "[PUTOBJBACK] <remote_control> (1)"),
        ("Put backpack on bed", "[PUTBACK] <backpack> (1) <bed> (1)"),
        ("Put on shoes", "[PUTON] <shoes> (1)"),
        ("Take off shoes", "[PUTOFF] <shoes> (1)"),
        ("Pour milk into cup", "[POUR] <milk> (1) <cup> (1)"),
        ("Stand up", "[STANDUP]"),
        ("Wake up", "[WAKEUP]"),
        ("Sleep", "[SLEEP]"),
        ("Grab dish soap", "[GRAB] <dish_soap> (1)"),
    ],
)
def test_english_steps(english, step):
    assert outcome([english]) == outcome(f"Task: T\nStep 1: {english}\nStep 2:") == [step]


def test_english_that_cannot_be_read():
    assert outcome("Task: T\nStep 1: Sleep\nStep 2: Fold towel") == {
        "error": "unknown_action",
        "line": 3,
    }
    assert outcome(["Put milk"])["error"] == outcome(["Grab"])["error"] == "arity"
    assert outcome("Task: A\nStep 1: Sleep\nTask: B\nStep 1: Sleep")["line"] == 3
    assert outcome("I cannot help with that.")["error"] == "no_steps"


@pytest.mark.parametrize(
    "wrapping",
    ["{}", "```json\n{}\n```", "Sure! {{see}} below\n```\n{}```\nDone.", "Plan: {} Done."],
)
def test_a_repeated_key_is_a_further_step(wrapping):
    output = (
        '{"WALK": ["a", "4"], "STANDUP": [], "WALK": ["b", 7], "PUTBACK": ["a", "4", "b", "7"]}'
    )
    steps = ["[WALK] <a> (4)", "[STANDUP]", "[WALK] <b> (7)", "[PUTBACK] <a> (4) <b> (7)"]
    assert outcome(wrapping.format(output)) == steps
    assert outcome(wrapping.format(output.replace('"', "'"))) == steps
    assert outcome(wrapping.format(output.replace('], "', ']},\n{"'))) == steps


@pytest.mark.parametrize(
    ("plan", "kind"),
    [
        ('{"WALK": ["a", "4"], "GRAB": ["a', "syntax"),
        ('{"WALK": ["4"]}', "syntax"),
        ('{"WALK": [["a"]]}', "syntax"),
        ('{"WALK": ' + "[" * 100_000, "syntax"),
        ('{"FLY": ["a", "4"]}', "unknown_action"),
        ('{"PUTIN": ["a", "4"]}', "arity"),
        ("{}", "no_steps"),
        ([], "no_steps"),
        ([WALK, "open it"], "syntax"),
        ([WALK, 3], "syntax"),
        (None, "syntax"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_broken_plans(plan, kind):
    assert outcome(plan)["error"] == kind


numbers = st.integers(0, 10**9)
refs = st.builds(
    Ref, st.from_regex(r"[a-z][a-z_-]{0,9}", fullmatch=True), numbers, st.none() | numbers
)
steps = st.sampled_from(list(VERBS.values())).flatmap(
    lambda verb: st.builds(Step, st.just(verb.name), st.tuples(*[refs] * verb.arity))
)


@given(st.lists(steps, min_size=1, max_size=5), st.sampled_from([str.lower, str.upper]))
def test_written_steps_read_back(written, case):
    lines = [case(str(step)) for step in written]
    assert parse_plan(lines).steps == parse_plan("\r\n".join(lines)).steps == tuple(written)


@given(
    st.lists(
        st.sampled_from([*'[]<>(){}|#".:1 \n', "Walk", "put", "char", "Step 1:", "Task:", "²"])
    )
)
def test_any_text_is_read_or_refused_with_a_kind(pieces):
    found = outcome("".join(pieces))
    kinds = ("syntax", "no_steps", "arity", "unknown_action", "multi_agent")
    assert found["error"] in kinds if isinstance(found, dict) else found


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_the_common_length_is_the_textbook_one(first, second):
    @cache
    def textbook(a, b):
        if not (a and b):
            return 0
        return (
            1 + textbook(a[1:], b[1:])
            if a[0] == b[0]
            else max(textbook(a[1:], b), textbook(a, b[1:]))
        )

    assert lcs_length(first, second) == textbook(first, second)
