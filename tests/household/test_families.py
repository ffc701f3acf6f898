"""The families' tasks are solvable, fair, well worded and the same everywhere."""

import re
from itertools import combinations

import numpy as np
import pytest

import tiltyard
from tiltyard.core._family import DIFFICULTIES, StableRandom
from tiltyard.core._registry import load_world
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._families import FAMILIES, builders
from tiltyard.worlds.household._families.apartment import pieces
from tiltyard.worlds.household._families.wording import the
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._layout import Box

WORLD = load_world("household")
OPTIONS, TEXT = WORLD.read_options({}), WORLD.read_options({"actions": "text"})
BY_NAME = {family.name.partition(":")[2]: family for family in FAMILIES}
each_family = pytest.mark.parametrize("family", FAMILIES, ids=BY_NAME)

PINNED = {
    "fetch": ["c65474144a5115ae", "44ef1ee0aae84cf8"],
    "tidy": ["5bd9c09479626324", "371d3923d2741e19"],
    "cook": ["0eca189cc8d49c17", "ed02c28dd2204d72"],
    "clean": ["d84704e6176cb599", "55baaeeb4593d044"],
    "search": ["958b60952bbedf73", "e2922e4075cb1c6f"],
    "chains": ["f790456d412e1e3e", "8ca434ea272511d0"],
}


def passes(task, actions):
    env = WORLD.make_env(task, OPTIONS)
    env.reset(seed=0)
    return [env.step(action) for action in actions][-1][4].get("passed")


@pytest.mark.parametrize("name", BY_NAME)
def test_a_seed_gives_the_same_task_on_any_machine(name):
    assert [BY_NAME[name].draw(difficulty, 0).id for difficulty in (1, 10)] == PINNED[name]


@each_family
def test_tasks_are_solvable_and_need_their_skill(family):
    for difficulty in DIFFICULTIES:
        task = family.draw(difficulty, 1)
        assert not WORLD.lint(task, 0, OPTIONS)
        assert passes(task, WORLD.solve(task, 0, OPTIONS).solution)
        ablations = {each.what: each for each in WORLD.ablations(task, 0, OPTIONS)}
        for what in family.needs if difficulty > 1 else ():
            assert (
                WORLD.solve(ablations[what].task, 0, ablations[what].options).kind == "impossible"
            )


@each_family
def test_any_mix_of_parameters_is_solvable(family):
    rng = StableRandom(0)
    for seed in range(12):
        values = {name: rng.choice(each.values) for name, each in family.parameters.items()}
        assert WORLD.solve(family.make(values, seed), 0, OPTIONS).kind == "solvable", values


@each_family
def test_a_written_task_reads_back(family, tmp_path):
    for difficulty in 1, 5, 10:
        task, path = family.draw(difficulty, 2), tmp_path / "task.yaml"
        path.write_text(WORLD.write(task))
        [read] = tiltyard.load_tasks(path)
        assert (read.id, read.content) == (task.id, task.content)


@each_family
def test_the_instruction_names_all_that_the_goal_does(family):
    for seed in range(40):
        content = family.draw(1 + seed % 10, seed).content
        classes = [node.class_name for node in content.graph.nodes.values()]
        for node in content.goal.nodes():
            name = content.graph.nodes[node].class_name
            assert classes.count(name) == 1 and the(name).removeprefix("the ") in content.title
        assert re.fullmatch(r"([A-Z][A-Za-z,' ]*[A-Za-z][.?] ?)+", content.title)


@each_family
def test_furniture_stands_clear_and_in_its_room(family):
    for seed in range(10):
        graph = family.draw(10, seed).content.graph
        boxes = {n.id: Box.around(**n.bounding_box) for n in graph.nodes.values() if n.bounding_box}
        solid = [n for n in boxes if graph.nodes[n].category not in ("Rooms", "Floors", "Doors")]
        assert not any(boxes[a].overlaps(boxes[b]) for a, b in combinations(solid, 2))
        rooms = [(a, b) for a, how, b in graph.edges if how == "INSIDE" and a in solid]
        assert all(boxes[room].covers(boxes[node]) for node, room in rooms)


def test_things_fit_where_they_are_kept():
    def known(name):
        return knowledge_of(load_catalogue().new_node(0, name))

    pairs = [(thing, place) for place, piece in pieces().items() for thing in piece.keeps]
    for place, foods in builders.INGREDIENTS.items():
        pairs += [(food, other) for food in foods for other in (place, "oven", "microwave")]
    for thing, place in pairs:
        is_on = pieces()[place].relation == "ON"
        masks = (Mask.FITS_ON, Mask.GOES_ON) if is_on else (Mask.FITS_IN, Mask.GOES_IN)
        assert "GRABBABLE" in known(thing).properties
        assert all(known(place).accepts(mask, known(thing)) for mask in masks), (thing, place)


def search_everywhere(task):
    """Open whatever is closed, room by room, knowing only the text. Return whether that passes."""
    env = WORLD.make_env(task, TEXT)
    observation, info = env.reset(seed=0)

    def do(*words):
        nonlocal observation, info
        if "passed" not in info:
            observation, *_, info = env.step(" ".join(words))

    def find(pattern):
        return re.findall(pattern, observation["text"])

    def deliver(room):
        do("[Walk]", start)
        do("[Walk]", target)
        while held:
            do("[PutBack]", held.pop(), target)
        do("[Walk]", room)

    def explore(room):
        for container in find(r"- (<(?!door)\w+> \(\d+\)): CLOSED.*"):
            if container in furniture:
                do("[Walk]", container)
                do("[Open]", container)
                for name in wanted:
                    for thing in find(rf"- (<{name}> \(\d+\)):.*in {re.escape(container)}"):
                        do("[Grab]", thing)
                        held.append(thing)
                        found.append(thing)
            if len(held) == 2 or (held and len(found) == len(wanted)):
                deliver(room)
        for door, state, *sides in find(r"(<door> \(\d+\)): (\w+), between (.*?\)) and (.*?\))"):
            for beyond in {*sides} - visited:
                visited.add(beyond)
                if state == "CLOSED":
                    if find(r"standing in (.*\))") != [room]:
                        do("[Walk]", room)
                    do("[Walk]", door)
                    do("[Open]", door)
                do("[Walk]", beyond)
                explore(beyond)

    furniture = [str(n) for n in task.content.graph.nodes.values() if "CONTAINERS" in n.properties]
    wanted, [name, *_] = find(r"- (\w+) ON \w+ \(not"), find(r"- \w+ ON (\w+) \(not")
    [start], [target] = find(r"standing in (.*\))"), find(rf"- (<{name}> \(\d+\))")
    assert not any(find(f"<{thing}>") for thing in wanted)
    held, found, visited = [], [], {start}
    explore(start)
    return info.get("passed")


@pytest.mark.parametrize("difficulty", [1, 3, 5, 8, 10])
def test_a_systematic_search_fits_the_limit(difficulty):
    assert all(search_everywhere(BY_NAME["search"].draw(difficulty, seed)) for seed in range(8))


def test_a_hidden_things_id_says_nothing_of_its_place():
    contents = [BY_NAME["search"].draw(2, seed).content for seed in range(200)]
    ranks = [max(each.graph.nodes) - each.goal.conditions[0].subjects[0] for each in contents]
    assert np.bincount(ranks).max() < len(ranks) / 3
