"""`strict` accepts what a person would do, and refuses the absurd. The plans are model-labelled."""

import json
from random import Random

import pytest
from household_data import acts_of

from tiltyard.worlds.household._catalogue import DATA, load_catalogue, read_data
from tiltyard.worlds.household._explain import explain
from tiltyard.worlds.household._goal import nodes_named, read_goal, read_sentence
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._planner import find_plan, tidied
from tiltyard.worlds.household._prover import refute
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._setup import apply_setup
from tiltyard.worlds.household._shipped import APARTMENTS, TASKS, load_scene
from tiltyard.worlds.household._verbs import VERBS, Act

CATALOGUE = load_catalogue()
FRIDGE = "walk fridge, open fridge"
MILK = f"{FRIDGE}, take milk, open milk"
TAP = "walk sink, switchon faucet"


def home(name="apartment1", setup=""):
    """Return an apartment whose doors are open."""
    graph = load_scene(name)
    for sentence in filter(None, f"door OPEN,{setup}".split(",")):
        apply_setup(graph, read_sentence(sentence), CATALOGUE)
    return graph


def play(graph, text):
    """Take steps up to the first that fails, each on the nearest node of a class.

    `take` is a Walk and a Grab. Return the scene, and the failed step with its reason.
    """
    scene = SceneState(graph, "strict")

    def nearest(name):
        def distance(node):
            return not scene.is_near(node), scene.room(node) != scene.room(scene.agent)

        return min(nodes_named(name, graph, CATALOGUE), key=distance)

    for word, *names in map(str.split, text.split(",")):
        for verb in ("WALK", "GRAB") if word == "take" else (word.upper(),):
            act = Act(verb, tuple(map(nearest, names)))
            if reason := scene.step(act):
                return scene, act, reason
    return scene, None, None


def cases(table):
    """Read lines of `setup | plan | outcome`."""
    return [tuple(map(str.strip, line.split("|"))) for line in table.strip().splitlines()]


ORDINARY = f"""
| walk table.79, sit chair, grab fork | character HOLDS fork
| {FRIDGE}, grab milk, close fridge, walk cup, pour milk cup | milk INSIDE cup
| {FRIDGE}, grab juice, drink juice | DRINK juice
| take toothbrush, grab toothpaste, pour toothpaste toothbrush | toothpaste INSIDE toothbrush
| take cup, walk coffee_maker, putback cup coffee_maker, switchon coffee_maker, grab cup, \
drink cup | DRINK cup
| walk sink, open dishwasher | dishwasher OPEN
| walk window, open curtain, open window | window OPEN
| walk nightstand, switchon tablelamp | tablelamp ON
| {MILK}, walk cup, pour milk cup, grab cup, walk couch, sit couch, drink cup | milk INSIDE cup
| {MILK}, walk cup, pour milk cup, walk fridge, putin milk fridge, close fridge | milk INSIDE cup
| {MILK}, take cup, pour milk cup, walk bowl, pour cup bowl | milk INSIDE bowl
| {FRIDGE}, take milk, take cup, open milk, pour milk cup | milk INSIDE cup
| walk cupboard, open cupboard, grab cereal, open cereal, walk bowl, pour cereal bowl, \
eat bowl | EAT bowl
| take glass, {TAP}, switchoff faucet, walk bed, drink glass | DRINK glass
| take cup, walk sink, putin cup sink, switchon faucet, switchoff faucet, grab cup, \
drink cup | DRINK cup
| take cup, {TAP}, switchoff faucet, walk vase, pour cup vase | POUR cup
| take coffee_pot, walk cup, pour coffee_pot cup, grab cup, drink cup | DRINK cup
| take plate, walk sink, putin plate sink, switchon faucet, scrub plate, rinse plate | plate CLEAN
| take plate, walk dishwasher, open dishwasher, putin plate dishwasher, close dishwasher, \
switchon dishwasher | plate CLEAN
desk DIRTY | take sponge, {TAP}, switchoff faucet, walk desk, wash desk | desk CLEAN
toilet DIRTY | take sponge, walk toilet, scrub toilet | toilet CLEAN
floor DIRTY, mop ON floor | take mop, wipe floor | floor CLEAN
hair DIRTY | walk shower, switchon shower, wash hair, take towel, wipe hair | hair CLEAN
teeth DIRTY | take toothbrush, grab toothpaste, open toothpaste, pour toothpaste toothbrush, \
scrub teeth | teeth CLEAN
| take laundry_detergent, open laundry_detergent, walk washing_machine, open washing_machine, \
pour laundry_detergent washing_machine, close washing_machine, switchon washing_machine, \
walk sink, putback laundry_detergent bathroom_counter, grab laundry_detergent | washing_machine ON
| take remote_control, walk couch, sit couch, switchon tv, watch tv | WATCH tv
| walk tv, switchon tv, walk couch, lie couch, find cellphone, watch tv | WATCH tv
| walk mirror, lookat mirror, walk window, watch window | LOOKAT mirror
cellphone PLUGGED_OUT | take cellphone, switchon cellphone, type cellphone | cellphone ON
laptop ON desk | walk desk, open laptop, switchon laptop, plugout laptop, type laptop | laptop ON
| take knife, take bread, cut bread, walk toaster, putin bread toaster | bread INSIDE toaster
scissors ON desk | take scissors, cut paper | CUT paper
| walk oven, switchon oven, take fryingpan, walk oven, open oven, putin fryingpan oven | oven ON
| take bread, walk plate, putback bread plate, grab plate, walk table.79, eat bread | EAT bread
coin ON desk | take coin, walk wallet, open wallet, putin coin wallet | coin INSIDE wallet
| take book, walk bed, lie bed, read book, sleep, wakeup, standup, walk sink | SLEEP
sheets ON bed.32, blanket ON bed.32, book ON bed.32 | walk bed.32, lie bed.32 | character LYING
character ON bed.32, character LYING | wakeup, standup | WAKEUP
hanger ON bed.50 | walk clothes_jacket, open dresser, grab clothes_jacket, walk hanger, \
putback clothes_jacket hanger | clothes_jacket ON hanger
laptop ON desk, bag ON desk | take laptop, open bag, putin laptop bag | laptop INSIDE bag
| take towel, walk washing_machine, putback towel washing_machine | towel ON washing_machine
"""

ABSURD = f"""
| walk table.79, switchon faucet.70 | not_near: walk to it
| walk couch, sit couch, switchon computer | not_near: walk to it
| turnto toaster | other_room: another room
| take plate, walk sink, wash plate | no_water: running water
| {TAP}, take plate, walk bed, rinse plate | no_water: running water
| take sponge, take plate, walk bed, scrub plate | no_water: running water
| take sponge, walk desk, wash desk | no_water: running water
| take cellphone, {TAP}, wash cellphone | affordance: may get wet
| take sponge, walk bread, wipe bread | affordance: surface to wipe
| take sponge, wipe sponge | no_cloth: grab a cloth
mop ON floor | take mop, walk plate, wipe plate | no_cloth: grab a cloth
| walk tv, switchon tv, plugout tv, watch tv | switched_off: switch it on
| walk tv, switchon tv, walk chair.12, sit chair.12, watch tv | not_facing: turn to it
| walk desk, plugin keyboard, type keyboard | switched_off: running computer
| walk desk, plugin computer, switchon computer, type keyboard | unplugged: plug it in
laptop ON desk | walk desk, switchon laptop, type laptop | container_closed: open it
| walk tv, switchon tv, type tv | affordance: has keys
| walk washing_machine, open washing_machine, switchon washing_machine | still_open: close it
| walk microwave, switchon microwave, open microwave | still_on: switch it off
| take cup, drink cup | empty: nothing fit to drink
| take cup, walk bowl, pour cup bowl | empty: is empty
| {MILK}, take cup, pour milk cup, walk sink, pour cup sink, drink cup | empty: nothing fit
| take dish_soap, open dish_soap, take cup, pour dish_soap cup, drink cup | empty: nothing fit
| take sponge, drink sponge | affordance: made to drink from
| {MILK}, close milk, walk cup, pour milk cup | container_closed: the milk is closed
| {MILK}, close milk, drink milk | container_closed: the milk is closed
radio ON desk | walk desk, switchon radio, watch radio | affordance: does not work
bathtub INSIDE bathroom | walk bathtub, lie bathtub, sleep | not_seated: no place to sleep
| {MILK}, walk cup, putin milk cup | affordance: pour it instead
| {MILK}, walk toaster, pour milk toaster | affordance: can be poured into
| {MILK}, walk dishwasher, open dishwasher, pour milk dishwasher | affordance: does not belong
| take bread, walk plate, putback bread plate, eat plate | affordance: is not food
| {MILK}, take cup, pour milk cup, putback milk kitchen_counter, walk dishwasher, \
open dishwasher, pour cup dishwasher | affordance: does not belong
vacuum_cleaner ON floor | take vacuum_cleaner, scrub floor | no_water: running water
| take pillow, walk cup, putin pillow cup | affordance: does not fit
| take fryingpan, walk cup, putback fryingpan cup | affordance: too large
| take fork, walk toaster, putin fork toaster | affordance: does not belong
| take cup, walk book, open book, putin cup book | affordance: meant to hold things
cat ON couch | take cat, walk microwave, open microwave, putin cat microwave | affordance: the cat
| take cellphone, walk dishwasher, open dishwasher, putin cellphone dishwasher | affordance: belong
| walk milk, pointat milk | enclosed: inside the freezer
| walk bed, lie bed, sleep, standup | asleep: wake up
| walk bed.32, lie bed.32, sleep, grab pillow | asleep: wake up
| walk bed, lie bed, wakeup | awake: not asleep
| walk toilet, sit toilet, sleep | not_seated: no place to sleep
| walk floor, lie floor | affordance: lying on
| take fork, walk bread, cut bread | no_knife: knife
mat ON floor | walk mat, sit mat, grab mat | seated: stand up
"""


# A person's plan for each shipped task, with the doors already open.
SHIPPED = f"""
bedtime | walk ceilinglamp.107, switchoff ceilinglamp.107, walk bed, lie bed, switchoff tablelamp, \
sleep
brush_teeth | walk bathroom_cabinet, open bathroom_cabinet, grab toothpaste, take toothbrush, \
open toothpaste, pour toothpaste toothbrush, walk faucet.157, switchon faucet.157
dry_hair | walk bathroom_cabinet, open bathroom_cabinet, grab hairdryer, take towel, \
plugin hairdryer, switchon hairdryer
get_dressed | walk shirt, open dresser, grab shirt, puton shirt, walk clothes_jacket, \
open dresser, grab clothes_jacket, puton clothes_jacket, take shoes, puton shoes, take keys
painkiller | walk bathroom_cabinet, open bathroom_cabinet, grab painkillers, \
close bathroom_cabinet, {FRIDGE}, grab juice, close fridge, open painkillers, eat painkillers, \
open juice, drink juice, walk nightstand.104, putback painkillers nightstand.104
shower | walk towel, open dresser, grab towel, walk towel_rack, putback towel towel_rack, \
walk door.16, close door.16, walk shower, switchon shower
dishwasher | walk dishwasher, open dishwasher, take fork, take knife, walk dishwasher, \
putin fork dishwasher, putin knife dishwasher, take spoon, walk dishwasher, \
putin spoon dishwasher, close dishwasher, switchon dishwasher
ironing | walk shirt, open dresser, grab shirt, walk iron, open dresser, grab iron, \
walk ironing_board, putback shirt ironing_board, putback iron ironing_board, plugin iron, \
switchon iron
laundry | walk washing_machine, open washing_machine, walk shirt, open dresser, grab shirt, \
take clothes_jacket, walk washing_machine, putin shirt washing_machine, \
putin clothes_jacket washing_machine, close washing_machine, switchon washing_machine
throw_out | walk trashcan, open trashcan, take newspaper, take mail, walk trashcan, \
putin newspaper trashcan, putin mail trashcan, close trashcan
vacuum | take vacuum_cleaner, walk bedroom, plugin vacuum_cleaner, switchon vacuum_cleaner
wash_up | walk cupboard, open cupboard, take bowl, take fryingpan, {TAP}, wash bowl, \
wash fryingpan, switchoff faucet, walk cupboard, putin bowl cupboard, putin fryingpan cupboard, \
close cupboard
wipe_desk | take sponge, walk desk, wipe desk
chop_carrot | walk cupboard, open cupboard, grab knife, walk pot, open pot, {FRIDGE}, grab carrot, \
close fridge, walk pot, cut carrot, putin carrot pot
coffee | walk coffee_maker, open coffee_maker, walk cupboard, open cupboard, grab coffee_filter, \
grab ground_coffee, walk coffee_maker, putin coffee_filter coffee_maker, open ground_coffee, \
pour ground_coffee coffee_maker, close coffee_maker, switchon coffee_maker
fry_egg | take fryingpan, walk oven, putback fryingpan oven, switchon oven, {FRIDGE}, grab egg, \
close fridge, walk oven, putin egg fryingpan
heat_pizza | {FRIDGE}, grab food_pizza, close fridge, walk microwave, open microwave, \
putin food_pizza microwave, close microwave, switchon microwave
pour_milk | {MILK}, walk glass, pour milk glass, close milk, walk fridge, putin milk fridge, \
close fridge
roast_chicken | walk oven, plugin oven, switchon oven, {FRIDGE}, grab chicken, close fridge, \
walk oven, open oven, putin chicken oven, close oven
set_table | take plate, take fork, walk table.60, putback plate table.60, putback fork table.60, \
walk cupboard, open cupboard, grab spoon, take cup, walk table.60, putback cup table.60, \
putback spoon table.60
toast | walk cupboard, open cupboard, grab bread, close cupboard, walk toaster, plugin toaster, \
putin bread toaster, switchon toaster
beer_and_game | {FRIDGE}, grab beer, close fridge, walk tv, switchon tv, walk console, \
switchon console, walk couch, sit couch, open beer, drink beer
feed_cat | {MILK}, take bowl, pour milk bowl, walk floor.2, putback bowl floor.2, walk cat, \
touch cat
film_night | take dvd, walk dvd_player, switchon dvd_player, open dvd_player, \
putin dvd dvd_player, close dvd_player, switchon tv, walk couch, sit couch
read_in_bed | take book, walk bed.3, lie bed.3, switchon tablelamp.6, open book, read book
watch_tv | walk tv, plugin tv, take remote_control, walk couch, sit couch, switchon tv, watch tv
file_papers | walk filing_cabinet, open filing_cabinet, take bills, take mail, \
walk filing_cabinet, putin bills filing_cabinet, putin mail filing_cabinet, close filing_cabinet
fresh_towel | walk dresser.7, open dresser.7, grab towel, close dresser.7, walk towel_rack, \
putback towel towel_rack
groceries | {FRIDGE}, walk table.79, grab milk, grab cheese, walk fridge, putin milk fridge, \
putin cheese fridge, close fridge, take cereal, walk cupboard, open cupboard, \
putin cereal cupboard, close cupboard
lights_out | walk light.49, switchoff light.49, walk ceilinglamp.48, switchoff ceilinglamp.48, \
walk light.96, switchoff light.96, walk floor_lamp, switchoff floor_lamp, walk ceilinglamp.95, \
switchoff ceilinglamp.95
make_bed | walk sheets, open dresser, grab sheets, grab comforter, close dresser, walk bed, \
putback sheets bed, putback comforter bed
shelve_books | take book, take diary, walk bookshelf.91, putback book bookshelf.91, \
putback diary bookshelf.91, take notebook, walk bookshelf.91, putback notebook bookshelf.91
unload_dishwasher | walk cupboard, open cupboard, walk dishwasher, open dishwasher, grab cup, \
grab glass, close dishwasher, walk cupboard, putin cup cupboard, putin glass cupboard, \
close cupboard
email | walk desk, plugin computer, plugin keyboard, sit chair.12, switchon computer, type keyboard
homework | take homework, take textbook, walk table.42, putback homework table.42, \
putback textbook table.42, walk filing_cabinet, open filing_cabinet, grab pen, walk chair.43, \
sit chair.43
print | walk filing_cabinet, open filing_cabinet, grab paper, close filing_cabinet, walk printer, \
open printer, putin paper printer, close printer, switchon printer
"""


@pytest.mark.parametrize("path", sorted(TASKS.glob("*/*.yaml")), ids=lambda path: path.stem)
def test_a_persons_plan_solves_each_shipped_task(path):
    task = read_data(path)
    graph = home(task["scene"], ",".join([*task.get("setup", []), "door OPEN"]))
    scene, act, reason = play(graph, dict(cases(SHIPPED))[path.stem])
    assert reason is None, explain(scene, act, reason)
    assert read_goal(task["goal"], graph, CATALOGUE).is_met(scene)


@pytest.mark.parametrize(("setup", "plan", "goal"), cases(ORDINARY))
def test_an_ordinary_plan_passes(setup, plan, goal):
    scene, act, reason = play(home(setup=setup), plan)
    assert reason is None, explain(scene, act, reason)
    assert read_goal([goal], scene.start, CATALOGUE).is_met(scene)


@pytest.mark.parametrize(("setup", "plan", "outcome"), cases(ABSURD))
def test_an_absurd_plan_fails_at_its_last_step_with_a_fix(setup, plan, outcome):
    scene, act, reason = play(home(setup=setup), plan)
    wanted, advice = outcome.split(": ")
    assert reason == wanted and advice in explain(scene, act, reason)
    assert play(scene.start, plan.rpartition(",")[0] or "walk tv")[2] is None


def test_the_reference_plans_come_out_right(reference):
    lines = (reference.folder / "common_sense.jsonl").read_text("utf-8").splitlines()
    for row in map(json.loads, lines):
        scene = SceneState(load_scene(row["scene"]), "strict")
        has_run = scene.run(acts_of(row["program"])) is None
        is_met = read_goal(row["goal"], scene.start, CATALOGUE).is_met(scene)
        assert (has_run and is_met) == row["sensible"], row["id"]
    assert len(lines) == 28


@pytest.mark.parametrize("name", APARTMENTS)
def test_what_belongs_together_is_within_reach_in_every_apartment(name):
    setup = "computer PLUGGED_IN,keyboard PLUGGED_IN,television PLUGGED_IN"
    for plan in (
        f"{TAP}, wash sink",
        "walk desk, sit chair, switchon computer, type keyboard",
        "walk television, switchon television, walk couch, sit couch, watch television",
        f"{FRIDGE}, grab milk, close fridge",
    ):
        assert play(home(name, setup), plan)[2] is None, plan


def test_what_was_poured_is_still_poured_in_a_saved_graph():
    scene = play(home(), f"{MILK}, take cup, pour milk cup, walk fridge, putin milk fridge")[0]
    scene, _, reason = play(scene.graph(), "close fridge, walk bed, drink cup")
    assert reason is None and scene.enclosure(102) == 77
    assert read_goal(["milk INSIDE cup"], scene.start, CATALOGUE).is_met(scene)


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ("take apple, eat apple", None),
        ("take breadslice, walk toaster, putin breadslice toaster, switchon toaster", None),
        (f"take waterglass, {TAP}, rinse waterglass, switchoff faucet, drink waterglass", None),
        ("take washingsponge, walk kitchentable, wipe kitchentable", None),
        ("walk computer, switchon computer, type keyboard, watch cpuscreen", None),
        ("take book, walk bookshelf, putin book bookshelf", None),
        ("take cutleryfork, walk kitchentable, wipe kitchentable", "no_cloth"),
        ("take fryingpan, walk mug, putin fryingpan mug", "affordance"),
        ("walk tv, watch tv", "switched_off"),
    ],
)
def test_unitys_classes_are_known_and_its_doors_need_no_edges(reference, plan, reason):
    graph = reference.graph("TestScene1_graph")
    graph.edges = {edge for edge in graph.edges if edge[1] != "BETWEEN"}
    assert play(graph, plan)[2] == reason


def test_every_class_has_a_size_and_the_tables_name_only_classes():
    data = read_data(DATA / "catalogue.yaml")
    lists = [text for key in ("sizes", "holds", "kinds", "traits") for text in data[key].values()]
    lists += [row["classes"] for key in ("takes", "bears", "receives") for row in data[key]]
    names = {word.lstrip("-") for word in " ".join([*lists, *data["alike"]]).split()}
    assert names <= {*CATALOGUE.properties, *data["groups"]}
    assert all(knowledge_of(Node(0, name)).size for name in CATALOGUE.properties)


def test_every_thing_may_be_put_in_its_usual_places():
    masks = {"ON": (Mask.FITS_ON, Mask.GOES_ON), "INSIDE": (Mask.FITS_IN, Mask.GOES_IN)}
    for name, places in CATALOGUE.places.items():
        for destination, relation, _ in places:
            thing, place = knowledge_of(Node(0, name)), knowledge_of(Node(1, destination))
            assert all(place.accepts(mask, thing) for mask in masks[relation]), (name, destination)


def test_a_class_is_known_in_any_spelling_and_an_unknown_one_is_trusted():
    spellings = "remotecontrol", "cuttingboard", "salad_bowl", "pizza", "crayons", "mini-fridge"
    known = [knowledge_of(Node(0, name)).class_name for name in spellings]
    assert known == ["remote_control", "cutting_board", "bowl", "food_pizza", "crayon", "freezer"]
    graph = home()
    graph.nodes[500] = Node(500, "gizmo", properties=frozenset({"GRABBABLE", "CONTAINERS"}))
    graph.edges |= {(500, "INSIDE", 66), (500, "ON", 68)}
    assert (
        play(graph, "take gizmo, putin gizmo cup, grab gizmo, grab plate, putin plate gizmo")[2]
        is None
    )


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (["fryingpan INSIDE wallet"], "does not fit in the wallet"),
        (["fork INSIDE toaster"], "does not belong"),
        (["milk INSIDE dishwasher"], "does not belong"),
        (["cup INSIDE cup"], "itself"),
        (["food_bread CLEAN"], "Wash does not work"),
        (["toaster ON", "toaster PLUGGED_OUT"], "exclude each other"),
        (["microwave ON", "microwave OPEN"], "exclude each other"),
    ],
)
def test_an_absurd_goal_is_proved_impossible(goal, reason):
    scene = SceneState(home(setup="food_bread DIRTY"), "strict")
    assert reason in refute(scene, read_goal(goal, scene.start, CATALOGUE))[0]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_random_steps_achieve_is_proved_impossible(seed):
    graph, random = home(APARTMENTS[seed], "character INSIDE kitchen"), Random(seed)
    scene, start = SceneState(graph, "strict"), SceneState(graph, "strict")
    kitchen = scene.sources("INSIDE", scene.room(scene.agent))
    verbs = [*VERBS, *["GRAB", "OPEN", "POUR", "PUTIN"] * 10]
    for _ in range(8000):
        verb, mark = VERBS[random.choice(verbs)], scene.mark()
        ids = random.choice(scene.held() or kitchen), random.choice(kitchen)
        act = Act(verb.name, ids[2 - verb.arity :])
        if scene.run([Act("WALK", ids[1:])] * bool(verb.arity) + [act]) or verb.name == "SLEEP":
            scene.undo(mark)
            continue
        change = scene.change(mark)
        facts = [[node, state] for node, states in change.states.items() for state in states]
        facts += [list(edge) for edge in change.added if edge[1] != "CLOSE"]
        goal = read_goal([*facts, [act.verb, *act.ids[:1]]], graph, CATALOGUE)
        assert refute(start, goal) is None
    assert {"POUR", "PUTIN"} <= {act.verb for act in scene.history}


@pytest.mark.parametrize(
    ("goal", "verbs"),
    [
        (["SLEEP", "toaster ON"], "WALK SWITCHON WALK LIE SLEEP"),
        (["toaster ON", "bread INSIDE toaster"], "WALK GRAB WALK PUTIN SWITCHON"),
        (["READ book", "character SITTING"], "WALK GRAB WALK SIT READ"),
        (["plate CLEAN"], "WALK GRAB SWITCHON WASH"),
        (["plate CLEAN", "plate ON table.79"], "WALK GRAB SWITCHON WASH SWITCHOFF WALK PUTBACK"),
        (["milk INSIDE glass"], "WALK OPEN GRAB CLOSE WALK OPEN POUR"),
        (["apple ON table.79", "fridge OPEN"], "WALK OPEN GRAB WALK PUTBACK"),
        (["cheese ON table.79", "egg ON table.79"], "WALK OPEN GRAB CLOSE WALK PUTBACK " * 2),
        (["DRINK cup", "milk INSIDE cup"], "WALK OPEN GRAB CLOSE WALK OPEN POUR CLOSE GRAB DRINK"),
    ],
)
def test_proofs_take_a_persons_steps_in_a_persons_order(goal, verbs):
    scene = SceneState(home(), "strict")
    goal = read_goal(goal, scene.start, CATALOGUE)
    plan = tidied(scene, goal, find_plan(scene, goal))
    assert [act.verb for act in plan] == verbs.split()


@pytest.mark.parametrize("path", sorted(TASKS.glob("*/*.yaml")), ids=lambda path: path.stem)
def test_proofs_walk_to_nothing_shut_away_and_leave_no_fridge_open(path):
    task = read_data(path)
    scene = SceneState(home(task["scene"], ",".join(task.get("setup", []))), "strict")
    goal = read_goal(task["goal"], scene.start, CATALOGUE)
    (fridge,) = nodes_named("fridge", scene.start, CATALOGUE)
    for act in tidied(scene, goal, find_plan(scene, goal)):
        if act.verb == "WALK":
            assert scene.enclosure(act.ids[0]) is None and scene.is_in_state(fridge, "CLOSED")
        assert scene.step(act) is None
    assert goal.is_met(scene)


def test_a_couch_has_the_room_in_view_whatever_the_graph_says_it_faces(reference):
    graph = reference.graph("TrimmedTestScene2_graph")
    assert play(graph, "walk tv, switchon tv, walk couch.269, sit couch.269, watch tv")[2] is None
